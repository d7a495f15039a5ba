// SPDX-License-Identifier: GPL-2.0
#include "console/report/sampling.h"

#include <inttypes.h>

#include "console/format/json.h"
#include "lib/log.h"

const struct row_type sampling_rows[] = {
	EXPECTED_ROW("sample", "process pid command tid event events kernel user ", "slslslkk"),
	EXPECTED_ROW("interval", "time_ns idle ", "ll"),
	EXPECTED_ROW("key", "char ", "s"),
	{},
};

void sampling_init(struct report *report)
{
	struct sampling *sampling = report_of(report, struct sampling);
	const char *event = row_string(&report->settings, "event");

	sampling->event = event;
	/* At a set frequency, each sample of a bursty event stands for another number of them. */
	sampling->graph.legend = (struct legend){
		.count = "samples",
		.main = streq(event, "cpu-time") || strstr(event, "clock") ? MEASURE_COUNT :
									     MEASURE_WEIGHT,
	};
}

void sampling_deinit(struct report *report)
{
	graph_deinit(&report_of(report, struct sampling)->graph);
}

/* A dying thread may no longer know its process's name, which earlier rows have had. */
static const char *process_of(const struct graph *graph, const struct row *row)
{
	const char *name = row_string(row, "process");

	for (uint32_t i = graph->root.callees.n; !*name && i--;)
		if (graph->root.callees.v[i]->spot->pid == row_number(row, "pid"))
			return graph->root.callees.v[i]->spot->process;
	return *name ? name : row_string(row, "command");
}

struct path *sampling_path(struct sampling *sampling, const struct row *row,
			   const struct stack *kernel)
{
	const struct spot thread = { SPOT_THREAD,
				     row_string(row, "command"),
				     "",
				     .process = process_of(&sampling->graph, row),
				     .container = row_string(row, "container"),
				     .host = sampling->report.host,
				     .pid = row_number(row, "pid"),
				     .tid = row_number(row, "tid") };
	struct graph *graph = &sampling->graph;
	struct path *top = graph_extend(graph, &graph->root, graph_spot(graph, thread));

	sampling->saw_samples = true;
	return graph_follow(graph, graph_follow(graph, top, row_stack(row, "user")), kernel);
}

static void add_sample(struct sampling *sampling, const struct row *row)
{
	static const struct spot unknown = { SPOT_USER, "[unknown]", "[unknown]", .line = 0 };
	struct path *path = sampling_path(sampling, row, row_stack(row, "kernel"));

	if (path->spot->kind == SPOT_THREAD)
		path = graph_extend(&sampling->graph, path, graph_spot(&sampling->graph, unknown));
	graph_add(path, &(struct measures){ { 1, row_number(row, "events") } });
}

/* A feed's first sample says which event it had. Those of different rates add up only as events. */
static int check_feed(struct sampling *sampling, const struct row *sample, struct failure *why)
{
	struct report *report = &sampling->report;
	bool *is_checked = report_entry(report, &sampling->feeds, sizeof(bool), "%u", report->feed);
	const char *event = row_string(sample, "event");

	if (*is_checked)
		return 0;
	*is_checked = true;
	if (sampling->feeds.entries.n == 1) {
		sampling->event = arena_strdup(&report->arena, event);
		sampling->period = row_number(sample, "events");
	}
	if (!streq(sampling->event, event))
		return fail(why, "samples of '%s' cannot be added to those of '%s'", event,
			    sampling->event);
	if (sampling->period != row_number(sample, "events"))
		sampling->graph.legend.main = MEASURE_WEIGHT;
	return 0;
}

int sampling_take_row(struct report *report, const struct row *row,
		      struct strbuf *out __maybe_unused, struct failure *why)
{
	struct sampling *sampling = report_of(report, struct sampling);

	if (row_is(row, ROW_NAMED, "sample")) {
		if (check_feed(sampling, row, why))
			return -1;
		add_sample(sampling, row);
	} else if (row_is(row, ROW_NAMED, "interval")) {
		sampling->idle += row_number(row, "idle");
	}
	return 0;
}

void sampling_describe(struct sampling *sampling)
{
	struct graph *graph = &sampling->graph;
	uint64_t count = graph->root.total.of[MEASURE_COUNT];
	struct arena *arena = &graph->arena;
	STRBUF(title);

	strbuf_addf(&title, "%" PRIu64 " sample%s of ", count, plural(count));
	add_printable(&title, sampling->event);
	strbuf_addf(&title, " over %s",
		    time_text(arena, sampling->report.time_ns - sampling->since_ns));
	if (sampling->idle)
		strbuf_addf(&title, ", and %" PRIu64 " of an idle CPU", sampling->idle);
	if (row_number(&sampling->report.run, "user_mode_only"))
		strbuf_adds(&title, ", in user mode only");
	graph->legend.title = strbuf_copy(&title, arena);
	graph->legend.weight = sampling->event;
	graph->legend.weight_is_time = strstr(sampling->event, "-clock");
}

void sampling_finish(struct report *report, bool is_whole)
{
	struct sampling *sampling = report_of(report, struct sampling);
	bool has_target = row_number(&report->run, "has_target");

	sampling_describe(sampling);
	if (sampling->saw_samples || !is_whole)
		return;
	log_warning("no samples: the %s was asleep%s, the event did not occur, or the run was "
		    "too short; run it longer, or sample more often with --hz or --period",
		    has_target ? "target" : "machine",
		    row_number(&report->run, "user_mode_only") ? " or in the kernel" : "");
}

struct graph *sampling_graph(struct report *report)
{
	return &report_of(report, struct sampling)->graph;
}

/* A row for a function that was only ever a caller comes with call graphs, and when sorted for. */
struct tally sampling_tally(const struct sampling *sampling, const struct graph *graph,
			    struct arena *arena, const struct layout *layout)
{
	struct tally tally = graph_tally(graph, arena, layout->grouping, layout->order);
	uint32_t kept = 0;

	vec_each(row, &tally)
		if (row->self.of[MEASURE_COUNT] || layout->order == ORDER_TOTAL ||
		    sampling->report.view.call_graph)
			tally.v[kept++] = row;
	tally.n = kept;
	return tally;
}

const char *sampling_line(struct arena *arena, const struct spot *spot)
{
	return spot->line ? arena_printf(arena, "%s:%u", basename(spot->file), spot->line) : "?";
}

void sampling_add_names(const struct report *report, struct sheet *sheet, const struct spot *spot,
			enum grouping grouping)
{
	if (grouping == BY_PROCESS || grouping == BY_THREAD)
		sheet_number(sheet, spot->pid);
	if (grouping == BY_THREAD)
		sheet_number(sheet, spot->tid);
	if (grouping == BY_LINE)
		sheet_cell(sheet, "%s", sampling_line(&sheet->arena, spot));
	if (grouping == BY_CONTAINER)
		sheet_cell(sheet, "%s",
			   report_container_text(report, &sheet->arena, spot->function));
	else if (grouping != BY_OBJECT)
		sheet_cell(sheet, "%s%s%s", spot->function, *spot->host ? " on " : "", spot->host);
	if (!groups_threads(grouping))
		sheet_cell(sheet, "%s",
			   grouping == BY_OBJECT ? spot->object : basename(spot->object));
}

void sampling_add_headings(struct sheet *sheet, const char *figures, enum grouping grouping)
{
	static const char *const names[] = {
		[BY_FUNCTION] = "<FUNCTION|<OBJECT", [BY_OBJECT] = "<OBJECT",
		[BY_PROCESS] = "PID|<COMMAND",	     [BY_LINE] = "<LINE|<FUNCTION|<OBJECT",
		[BY_THREAD] = "PID|TID|<THREAD",     [BY_COMMAND] = "<COMMAND",
		[BY_CONTAINER] = "<CONTAINER",	     [BY_HOST] = "<HOST",
	};

	sheet_headings(sheet, arena_printf(&sheet->arena, "%s|%s", figures, names[grouping]));
}

void sampling_add_figures(struct sheet *sheet, const struct graph *graph,
			  const struct measures *self, const struct measures *total)
{
	sheet_number(sheet, self->of[MEASURE_COUNT]);
	sheet_cell(sheet, "%.1f%%", graph_share(graph, self));
	sheet_cell(sheet, "%.1f%%", graph_share(graph, total));
}

void sampling_as_text(const struct sampling *sampling, const struct graph *graph,
		      const struct layout *layout, struct strbuf *out)
{
	SHEET(sheet);
	const struct tally tally = sampling_tally(sampling, graph, &sheet.arena, layout);
	uint32_t shown = layout->rows ? MIN(layout->rows, tally.n) :
					rows_shown(&sampling->report.view, tally.n);

	sampling_add_headings(&sheet, SAMPLE_HEADINGS, layout->grouping);
	for (uint32_t i = 0; i < shown; i++) {
		sampling_add_figures(&sheet, graph, &tally.v[i]->self, &tally.v[i]->total);
		sampling_add_names(&sampling->report, &sheet, &tally.v[i]->spot, layout->grouping);
	}
	sheet_print(&sheet, 0, out);
	note_rows_left(tally.n - shown, out);
}

static void add_json(const struct sampling *sampling, const struct tally_row *row,
		     struct strbuf *out)
{
	enum grouping grouping = sampling->report.view.grouping;
	const struct spot *spot = &row->spot;

	strbuf_addc(out, '{');
	json_add_member(out, "function", groups_threads(grouping) ? "" : spot->function);
	json_add_member(out, "object", spot->object);
	if (grouping == BY_CONTAINER)
		report_add_container(&sampling->report, spot->function, out);
	else if (groups_threads(grouping))
		json_add_member(out, grouping_names[grouping], spot->function);
	json_add_member(out, "host", *spot->host ? spot->host : NULL);
	if (grouping == BY_PROCESS || grouping == BY_THREAD)
		json_add_number(out, "pid", spot->pid);
	if (grouping == BY_THREAD)
		json_add_number(out, "tid", spot->tid);
	if (spot->line) {
		json_add_member(out, "file", spot->file);
		json_add_number(out, "line", spot->line);
	}
	json_add_number(out, "samples", (s64)row->self.of[MEASURE_COUNT]);
	json_add_number(out, "total_samples", (s64)row->total.of[MEASURE_COUNT]);
	json_add_member(out, "event", sampling->event);
	json_add_number(out, "events", (s64)row->self.of[MEASURE_WEIGHT]);
	json_add_number(out, "total_events", (s64)row->total.of[MEASURE_WEIGHT]);
	if (sampling->graph.legend.divides_time) {
		json_add_number(out, "oncpu_ns", (s64)measures_on_cpu(&row->total));
		json_add_number(out, "blocked_ns", (s64)row->total.of[MEASURE_BLOCKED]);
		json_add_number(out, "preempted_ns", (s64)row->total.of[MEASURE_PREEMPTED]);
	}
	json_add_number(out, "time_ns", sampling->report.time_ns);
	strbuf_adds(out, "}\n");
}

/* Waits end in a few places, so it is their totals that tell them apart. */
static struct tally usual_tally(const struct sampling *sampling, const struct graph *graph,
				struct arena *arena, enum grouping grouping)
{
	const struct layout layout = { .grouping = grouping,
				       .order = graph->legend.divides_time ? ORDER_TOTAL :
									     ORDER_SELF };

	return sampling_tally(sampling, graph, arena, &layout);
}

void sampling_as_json(const struct sampling *sampling, const struct graph *graph,
		      struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct tally tally =
		usual_tally(sampling, graph, &arena, sampling->report.view.grouping);

	vec_each(row, &tally)
		add_json(sampling, row, out);
}

static const char *finding_name(struct arena *arena, const struct spot *spot,
				enum grouping grouping)
{
	if (grouping == BY_LINE)
		return arena_printf(arena, "%s %s", sampling_line(arena, spot), spot->function);
	return grouping == BY_OBJECT ? basename(spot->object) : spot->function;
}

static void add_parts_of_time(struct report *report, struct finding *finding,
			      const struct measures *time)
{
	report_add_figure(report, finding, "oncpu_ns", (s64)measures_on_cpu(time));
	report_add_figure(report, finding, "blocked_ns", (s64)time->of[MEASURE_BLOCKED]);
	report_add_figure(report, finding, "preempted_ns", (s64)time->of[MEASURE_PREEMPTED]);
}

/* Events come first, as they do not depend on the rate of sampling. */
void sampling_findings(struct report *report, struct findings *findings)
{
	struct sampling *sampling = report_of(report, struct sampling);
	const struct graph *graph = &sampling->graph;
	bool is_time = graph->legend.weight_is_time;
	enum grouping grouping = report->view.grouping;
	struct tally tally;

	/* Ids mean nothing in another run. */
	if (grouping == BY_PROCESS || grouping == BY_THREAD)
		grouping = BY_COMMAND;
	tally = usual_tally(sampling, graph, &report->arena, grouping);
	vec_each(row, &tally) {
		struct finding *finding = report_add_finding(
			report, findings, finding_name(&report->arena, &row->spot, grouping),
			grouping == BY_OBJECT ? "" : row->spot.object);

		if (!graph->legend.divides_time)
			report_add_figure(report, finding, is_time ? "self_ns" : "events",
					  (s64)row->self.of[MEASURE_WEIGHT]);
		report_add_figure(report, finding, is_time ? "total_ns" : "total_events",
				  (s64)row->total.of[MEASURE_WEIGHT]);
		if (graph->legend.divides_time)
			add_parts_of_time(report, finding, &row->total);
		report_add_figure(report, finding, "samples", (s64)row->self.of[MEASURE_COUNT]);
		report_add_figure(report, finding, "total_samples",
				  (s64)row->total.of[MEASURE_COUNT]);
	}
}
