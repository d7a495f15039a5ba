// SPDX-License-Identifier: GPL-2.0
/* A flame graph. Each frame is a viewport of its own, which clips its name at any width. */
#include <inttypes.h>

#include "runtime/console/report/export.h"
#include "runtime/console/report/sheet.h"

#define ROW_HEIGHT 17
#define TOP_MARGIN 60
#define BOTTOM_MARGIN 30
/*
 * Narrower frames are left out, so that a browser can cope. Their callers still show their
 * share.
 */
#define LEAST_PERCENT 0.01

extern const char flame_graph_script[];

static const char style[] =
	"svg { font: 12px sans-serif } :root { background: #fff } #heading { font-size: 16px }\n"
	".frame, #reset { cursor: pointer } .frame rect { stroke: #fff } #reset { fill: #04c }\n"
	".frame:hover rect { stroke: #000 } .found rect { fill: #d6f }\n"
	".hidden { display: none } .caller { opacity: 0.55 }\n";

struct painter {
	const struct graph *graph;
	struct arena arena;
	unsigned int n_rows;
	uint64_t n_left_out;
	struct strbuf *out;
};

static unsigned int measure(struct painter *p, const struct path *path)
{
	unsigned int rows = 0;

	vec_each(callee, &path->callees) {
		unsigned int above = 0;

		if (graph_share(p->graph, &callee->total) >= LEAST_PERCENT)
			above = measure(p, callee);
		else
			p->n_left_out++;
		rows = MAX(rows, above);
	}
	return rows + 1;
}

/* Warm for programs and cold for the kernel. A name has the same shade wherever it is. */
static void add_colour(const struct spot *spot, struct strbuf *out)
{
	uint32_t hash = 0;

	if (!spot || spot->kind == SPOT_PROCESS) {
		strbuf_adds(out, "#ccc");
		return;
	}
	for (const char *at = spot->function; *at; at++)
		hash = (hash + (uint8_t)*at) * 0x9e3779b1;
	strbuf_addf(out, "hsl(%u,80%%,%u%%)",
		    (spot->kind == SPOT_KERNEL ? 175 : 8) + (hash >> 24) % 40,
		    62 + (hash >> 16) % 14);
}

static const char *describe(struct painter *p, const struct path *path)
{
	const struct legend *legend = &p->graph->legend;
	uint64_t amount = graph_main(p->graph, &path->total);
	STRBUF(text);

	strbuf_adds(&text, path->spot ? path->spot->function : "all");
	if (path->spot && *path->spot->object)
		strbuf_addf(&text, " in %s", path->spot->object);
	if (legend->main == MEASURE_WEIGHT && legend->weight_is_time)
		strbuf_addf(&text, ": %s", time_text(&p->arena, amount));
	else
		strbuf_addf(&text, ": %" PRIu64 " %s", amount,
			    legend->main == MEASURE_COUNT ? legend->count : legend->weight);
	strbuf_addf(&text, ", %.2f%%", graph_share(p->graph, &path->total));
	if (legend->counts_calls && path->spot)
		strbuf_addf(&text, ", %" PRIu64 " call%s", path->self.of[MEASURE_COUNT],
			    plural(path->self.of[MEASURE_COUNT]));
	return strbuf_copy(&text, &p->arena);
}

/* start is in percent. */
static void paint(struct painter *p, const struct path *path, double start, unsigned int depth)
{
	double width = depth ? graph_share(p->graph, &path->total) : 100;
	struct strbuf *out = p->out;

	if (width < LEAST_PERCENT)
		return;
	strbuf_addf(out, "<g class=\"frame\" data-start=\"%.8f\" data-width=\"%.8f\"", start / 100,
		    width / 100);
	strbuf_addf(out, " data-depth=\"%u\"><title>", depth);
	xml_add_text(out, describe(p, path));
	strbuf_addf(out, "</title><svg x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\">",
		    start, TOP_MARGIN + (p->n_rows - depth - 1) * ROW_HEIGHT, width, ROW_HEIGHT);
	strbuf_adds(out, "<rect width=\"100%\" height=\"100%\" fill=\"");
	add_colour(path->spot, out);
	strbuf_adds(out, "\"/><text x=\"4\" y=\"13\">");
	xml_add_text(out, path->spot ? path->spot->function : "all");
	strbuf_adds(out, "</text></svg></g>\n");
	vec_each(callee, &path->callees) {
		paint(p, callee, start, depth + 1);
		start += graph_share(p->graph, &callee->total);
	}
}

static void add_controls(const struct painter *p, unsigned int height)
{
	strbuf_adds(p->out, "<text id=\"heading\" x=\"8\" y=\"22\">");
	xml_add_text(p->out, p->graph->legend.title);
	strbuf_adds(p->out,
		    "</text>\n<foreignObject x=\"8\" y=\"30\" width=\"240\" height=\"26\">"
		    "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" type=\"search\""
		    " placeholder=\"Search\" aria-label=\"Search\" style=\"width: 230px\"/>"
		    "</foreignObject>\n<text id=\"matched\" x=\"256\" y=\"45\"/>\n"
		    "<text id=\"reset\" class=\"hidden\" x=\"99%\" y=\"45\" text-anchor=\"end\">"
		    "Reset zoom</text>\n");
	strbuf_addf(p->out, "<text id=\"details\" x=\"8\" y=\"%u\">Click a frame to zoom in.",
		    height - 10);
	if (p->n_left_out)
		strbuf_addf(p->out, " %" PRIu64 " branches of less than %g%% are not drawn.",
			    p->n_left_out, LEAST_PERCENT);
	strbuf_adds(p->out, "</text>\n");
}

void export_svg(const struct graph *graph, struct strbuf *out)
{
	struct painter p = { .graph = graph, .out = out };
	unsigned int height;

	p.n_rows = measure(&p, &graph->root);
	height = TOP_MARGIN + p.n_rows * ROW_HEIGHT + BOTTOM_MARGIN;
	strbuf_addf(out,
		    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n"
		    "<style>\n%s</style>\n",
		    height, style);
	add_controls(&p, height);
	paint(&p, &graph->root, 0, 0);
	strbuf_addf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_graph_script);
	arena_deinit(&p.arena);
}
