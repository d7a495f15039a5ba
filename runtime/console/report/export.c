// SPDX-License-Identifier: GPL-2.0
#include "runtime/console/report/export.h"

#include <inttypes.h>

#include "runtime/console/report/sheet.h"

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
	if (graph_main(graph, &path->self))
		strbuf_addf(out, "%s %" PRIu64 "\n", line->data, graph_main(graph, &path->self));
	vec_each(callee, &path->callees)
		fold(graph, callee, line, out);
	strbuf_set_len(line, start);
}

void graph_export(const struct graph *graph, enum output_format format, struct strbuf *out)
{
	struct graph merged __cleanup(graph_deinit) = {};
	STRBUF(line);

	if (format == OUTPUT_PPROF) {
		export_pprof(graph, out);
		return;
	}
	graph_merge_lines(graph, &merged);
	if (format == OUTPUT_XML)
		export_xml(&merged, out);
	else if (format == OUTPUT_SVG)
		export_svg(&merged, out);
	else
		vec_each(path, &merged.root.callees)
			fold(&merged, path, &line, out);
}
