// SPDX-License-Identifier: GPL-2.0
#include "console/format/export.h"

#include <inttypes.h>

#include "console/format/sheet.h"

/* Folded stacks have no way to quote their separator. */
static void add_folded_name(struct strbuf *line, const char *name)
{
	size_t start = line->len;

	add_printable(line, *name ? name : "?");
	for (char *at = line->data + start; (at = strchr(at, ';'));)
		*at = ':';
}

static void fold(const struct graph *graph, const struct path *path, struct strbuf *line,
		 struct strbuf *out)
{
	size_t start = line->len;

	if (start)
		strbuf_addc(line, ';');
	add_folded_name(line, path->spot->function);
	if (graph->legend.compares &&
	    (path->self.of[MEASURE_BEFORE] || graph_main(graph, &path->self)))
		strbuf_addf(out, "%s %" PRIu64 " %" PRIu64 "\n", line->data,
			    path->self.of[MEASURE_BEFORE], graph_main(graph, &path->self));
	else if (graph_main(graph, &path->self))
		strbuf_addf(out, "%s %" PRIu64 "\n", line->data, graph_main(graph, &path->self));
	vec_each(callee, &path->callees)
		fold(graph, callee, line, out);
	strbuf_set_len(line, start);
}

void graph_export(const struct graph *graph, enum output_format format, struct strbuf *out)
{
	struct graph shown __cleanup(graph_deinit) = {};
	STRBUF(line);

	(format == OUTPUT_PPROF ? graph_copy : graph_merge_lines)(graph, &shown);
	if (format == OUTPUT_PPROF)
		export_pprof(&shown, out);
	else if (format == OUTPUT_XML)
		export_xml(graph, &shown, out);
	else if (format == OUTPUT_SVG)
		export_svg(&shown, out);
	else
		vec_each(path, &shown.root.callees)
			fold(&shown, path, &line, out);
}
