// SPDX-License-Identifier: GPL-2.0
#include "console/report/callers.h"

struct callers {
	const struct graph *graph;
	const struct spot *row;
	enum grouping grouping;
	uint32_t depth;
	struct graph inverted; /* in which a path's "callees" are its callers */
};

bool spot_is_of_row(const struct spot *spot, const struct spot *row, enum grouping grouping)
{
	if (groups_threads(grouping))
		return streq(spot->function, row->function) && streq(spot->host, row->host) &&
		       spot->pid == row->pid && spot->tid == row->tid;
	return spot->kind != SPOT_THREAD && streq(spot->object, row->object) &&
	       (grouping == BY_OBJECT || streq(spot->function, row->function)) &&
	       (grouping != BY_LINE || (spot->line == row->line && streq(spot->file, row->file)));
}

static bool is_of_row(const struct callers *callers, const struct path *path)
{
	return path->spot && spot_is_of_row(path->spot, callers->row, callers->grouping);
}

/* A sample counts once, for whatever called the innermost run of the row's frames. */
static void add_samples(struct callers *callers, const struct path *sampled)
{
	struct graph *inverted = &callers->inverted;
	struct path *into = &inverted->root;
	const struct path *path = sampled;

	while (path->spot && !is_of_row(callers, path))
		path = path->caller;
	while (is_of_row(callers, path))
		path = path->caller;
	for (; path->spot && path->spot->kind != SPOT_THREAD && into->depth < callers->depth;
	     path = path->caller) {
		const struct spot *spot =
			callers->grouping == BY_LINE ? path->spot : path->spot->whole;

		into = graph_extend(inverted, into, graph_spot(inverted, *spot));
		measures_add(&into->total, &sampled->self);
		if (is_of_row(callers, sampled))
			measures_add(&into->self, &sampled->self);
	}
}

static int largest_first(const void *a, const void *b, void *graph)
{
	const struct path *left = *(struct path **)a, *right = *(struct path **)b;

	return COMPARE(graph_main(graph, &right->total), graph_main(graph, &left->total)) ?:
		       strcmp(left->spot->function, right->spot->function);
}

static void add_line(const struct callers *callers, const struct path *path, struct sheet *sheet)
{
	const struct spot *spot = path->spot;

	sampling_add_figures(sheet, callers->graph, &path->self, &path->total);
	if (callers->grouping == BY_LINE)
		sheet_cell(sheet, "%s", sampling_line(&sheet->arena, spot));
	sheet_cell(sheet, "%*s<- %s", 2 * (int)path->depth, "", spot->function);
	if (callers->grouping != BY_OBJECT)
		sheet_cell(sheet, "%s", basename(spot->object));
}

static void add_lines(struct callers *callers, struct path *called, struct sheet *sheet)
{
	if (called->callees.n > 1)
		qsort_r(called->callees.v, called->callees.n, sizeof(void *), largest_first,
			&callers->inverted);
	vec_each(path, &called->callees) {
		add_line(callers, path, sheet);
		add_lines(callers, path, sheet);
	}
}

void callers_add(struct sheet *sheet, const struct graph *graph, const struct spot *row,
		 enum grouping grouping, uint32_t depth)
{
	struct callers callers = { graph, row, grouping, depth, { .legend = graph->legend } };

	if (groups_threads(grouping))
		return;
	table_each(entry, &graph->paths)
		if (((const struct path *)entry.value)->self.of[MEASURE_COUNT])
			add_samples(&callers, entry.value);
	add_lines(&callers, &callers.inverted.root, sheet);
	graph_deinit(&callers.inverted);
}
