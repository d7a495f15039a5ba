// SPDX-License-Identifier: GPL-2.0
/* The samples of a whole run. */
#include "console/format/listing.h"
#include "console/report/sampling.h"
#include "console/rows/facts.h"

#define LEAST_SHARE 0.5

struct profile {
	struct sampling sampling;
	struct source_lines source;
};

static int take_row(struct report *report, const struct row *row, struct strbuf *out,
		    struct failure *why)
{
	if (row_is_fact(row, &source_fact))
		source_lines_add(&report->arena, &report_of(report, struct profile)->source,
				 row_string(row, "file"), row_number(row, "line"),
				 row_string(row, "text"));
	return sampling_take_row(report, row, out, why);
}

static void add_text(const struct profile *profile, struct strbuf *out)
{
	const struct sampling *sampling = &profile->sampling;
	const struct view *view = &sampling->report.view;
	const struct layout layout = { .grouping = view->grouping, .order = ORDER_SELF };

	strbuf_addf(out, "%s\n\n", sampling->graph.legend.title);
	sampling_as_text(sampling, &sampling->graph, &layout, out);
	if (view->call_graph) {
		strbuf_addc(out, '\n');
		graph_list_tree(&sampling->graph, LEAST_SHARE, out);
	}
	if (view->annotate)
		graph_list_source(&sampling->graph, &profile->source, out);
}

static void render(struct report *report, struct strbuf *out)
{
	const struct profile *profile = report_of(report, struct profile);

	if (report_is_json(report))
		sampling_as_json(&profile->sampling, &profile->sampling.graph, out);
	else if (profile->sampling.saw_samples)
		add_text(profile, out);
}

const struct report_kind profile_report = {
	.name = "profile",
	.size = sizeof(struct profile),
	.rows = sampling_rows,
	.settings = SETTINGS("event by rows call_graph annotate ", "sslll"),
	.init = sampling_init,
	.deinit = sampling_deinit,
	.row = take_row,
	.finish = sampling_finish,
	.render = render,
	.graph = sampling_graph,
	.findings = sampling_findings,
};
