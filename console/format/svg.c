// SPDX-License-Identifier: GPL-2.0
/* A flame graph. Each frame is a viewport of its own, which clips its name at any width. */
#include <inttypes.h>

#include "console/format/export.h"
#include "console/format/sheet.h"

#define ROW_HEIGHT 17
#define TOP_MARGIN 78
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
	uint64_t gone; /* of the earlier run's weight, on paths that the later one lacks */
	struct strbuf *out;
};

static unsigned int measure(struct painter *p, const struct path *path)
{
	unsigned int rows = 0;

	vec_each(callee, &path->callees) {
		unsigned int above = 0;

		if (graph_share(p->graph, &callee->total) >= LEAST_PERCENT)
			above = measure(p, callee);
		else if (graph_main(p->graph, &callee->total) || !p->graph->legend.compares)
			p->n_left_out++;
		else
			p->gone += callee->total.of[MEASURE_BEFORE];
		rows = MAX(rows, above);
	}
	return rows + 1;
}

/* Warm for programs and cold for the kernel. A name has the same shade wherever it is. */
static void add_colour(const struct spot *spot, struct strbuf *out)
{
	uint32_t hash = 0;

	if (!spot || spot->kind == SPOT_THREAD) {
		strbuf_adds(out, "#ccc");
		return;
	}
	for (const char *at = spot->function; *at; at++)
		hash = (hash + (uint8_t)*at) * 0x9e3779b1;
	strbuf_addf(out, "hsl(%u,80%%,%u%%)",
		    (spot->kind == SPOT_KERNEL ? 175 : 8) + (hash >> 24) % 40,
		    62 + (hash >> 16) % 14);
}

/* Red has grown and blue has shrunk. The deepest shades are for twice as much, and for half. */
static void add_colour_of_change(const struct measures *total, struct strbuf *out)
{
	double before = (double)total->of[MEASURE_BEFORE],
	       after = (double)total->of[MEASURE_WEIGHT];
	double change = before == after ? 0 : 1 - MIN(before, after) / MAX(before, after);
	int pale = 235 - (int)(145 * MIN(2 * change, 1));

	strbuf_addf(out, "rgb(%d,%d,%d)", after > before ? 255 : pale, pale,
		    after < before ? 255 : pale);
}

/* Bands across a frame: from the top down, as much of it as was blocked, and as was preempted. */
static void add_waits(const struct measures *time, struct strbuf *out)
{
	static const char *const colours[] = { "#c9c4e8", "#c5dfa8" };
	double top = 0;

	for (int part = MEASURE_BLOCKED; part <= MEASURE_PREEMPTED; part++) {
		double height =
			100.0 * (double)time->of[part] / (double)(time->of[MEASURE_WEIGHT] ?: 1);

		if (height >= 1)
			strbuf_addf(out,
				    "<rect y=\"%.1f%%\" width=\"100%%\" height=\"%.1f%%\" "
				    "stroke-opacity=\"0\" fill=\"%s\"/>",
				    top, height, colours[part - MEASURE_BLOCKED]);
		top += height;
	}
	strbuf_adds(out, "<rect width=\"100%\" height=\"100%\" fill-opacity=\"0\"/>");
}

static const char *amount_of(struct painter *p, uint64_t amount)
{
	const struct legend *legend = &p->graph->legend;

	if (legend->main == MEASURE_WEIGHT && legend->weight_is_time)
		return time_text(&p->arena, amount);
	if (legend->weight_is_bytes)
		return bytes_text(&p->arena, amount);
	return arena_printf(&p->arena, "%" PRIu64 " %s", amount,
			    legend->main == MEASURE_COUNT ? legend->count : legend->weight);
}

static const char *describe(struct painter *p, const struct path *path)
{
	const struct legend *legend = &p->graph->legend;
	uint64_t amount = graph_main(p->graph, &path->total);
	uint64_t before = path->total.of[MEASURE_BEFORE];
	STRBUF(text);

	strbuf_adds(&text, path->spot ? path->spot->function : "all");
	if (path->spot && *path->spot->object)
		strbuf_addf(&text, " in %s", path->spot->object);
	strbuf_addf(&text, ": %s", amount_of(p, amount));
	strbuf_addf(&text, ", %.2f%%", graph_share(p->graph, &path->total));
	if (legend->compares)
		strbuf_addf(&text, "; before %s, %s", amount_of(p, before),
			    change_text(&p->arena, (double)before, (double)amount));
	if (legend->divides_time)
		strbuf_addf(&text, "; %s running, %s blocked, %s preempted",
			    amount_of(p, measures_on_cpu(&path->total)),
			    amount_of(p, path->total.of[MEASURE_BLOCKED]),
			    amount_of(p, path->total.of[MEASURE_PREEMPTED]));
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
	if (p->graph->legend.compares)
		add_colour_of_change(&path->total, out);
	else if (p->graph->legend.divides_time && (!path->spot || path->spot->kind == SPOT_THREAD))
		strbuf_adds(out, "#f3a672");
	else
		add_colour(path->spot, out);
	strbuf_adds(out, "\"/>");
	if (p->graph->legend.divides_time)
		add_waits(&path->total, out);
	strbuf_adds(out, "<text x=\"4\" y=\"13\">");
	xml_add_text(out, path->spot ? path->spot->function : "all");
	strbuf_adds(out, "</text></svg></g>\n");
	vec_each(callee, &path->callees) {
		paint(p, callee, start, depth + 1);
		start += graph_share(p->graph, &callee->total);
	}
}

static void add_controls(struct painter *p, unsigned int height)
{
	strbuf_adds(p->out, "<text id=\"heading\" x=\"8\" y=\"22\">");
	xml_add_text(p->out, p->graph->legend.title);
	strbuf_adds(p->out, "</text>\n<text id=\"origin\" x=\"8\" y=\"40\">");
	xml_add_text(p->out, p->graph->legend.origin);
	strbuf_adds(p->out,
		    "</text>\n<foreignObject x=\"8\" y=\"48\" width=\"240\" height=\"26\">"
		    "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" type=\"search\""
		    " placeholder=\"Search\" aria-label=\"Search\" style=\"width: 230px\"/>"
		    "</foreignObject>\n<text id=\"matched\" x=\"256\" y=\"63\"/>\n"
		    "<text id=\"reset\" class=\"hidden\" x=\"99%\" y=\"63\" text-anchor=\"end\">"
		    "Reset zoom</text>\n");
	strbuf_addf(p->out, "<text id=\"details\" x=\"8\" y=\"%u\">Click a frame to zoom in.",
		    height - 10);
	if (p->graph->legend.compares)
		strbuf_adds(p->out, " Widths are those after; red has grown, and blue has shrunk.");
	if (p->graph->legend.divides_time)
		strbuf_adds(p->out,
			    " Violet is blocked, green is preempted, and the rest is running.");
	if (p->gone) {
		strbuf_adds(p->out, " Paths that are gone had ");
		xml_add_text(p->out, amount_of(p, p->gone));
		strbuf_addc(p->out, '.');
	}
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
