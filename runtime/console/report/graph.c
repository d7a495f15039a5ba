// SPDX-License-Identifier: GPL-2.0
#include "runtime/console/report/graph.h"

#include <stdio.h>

void graph_deinit(struct graph *graph)
{
	arena_deinit(&graph->arena);
	*graph = (struct graph){ .legend = graph->legend };
}

const struct spot *graph_spot(struct graph *graph, struct spot spot)
{
	struct arena *arena = &graph->arena;
	struct spot *own;
	STRBUF(key);

	spot.file = spot.file ?: "";
	strbuf_addf(&key, "%d %u %zu %zu %s%s%s", spot.kind, spot.line, strlen(spot.function),
		    strlen(spot.object), spot.function, spot.object, spot.file);
	own = table_get(&graph->spots, key.data);
	if (own)
		return own;
	own = arena_memdup(arena, &spot, sizeof(spot));
	own->function = arena_strdup(arena, spot.function);
	own->object = arena_strdup(arena, spot.object);
	own->file = arena_strdup(arena, spot.file);
	table_set(arena, &graph->spots, strbuf_copy(&key, arena), own);
	own->id = graph->spots.entries.n;
	own->whole = graph_spot(graph, (struct spot){ .kind = spot.kind,
						      .function = spot.function,
						      .object = spot.object });
	return own;
}

struct path *graph_extend(struct graph *graph, struct path *caller, const struct spot *spot)
{
	char key[sizeof("0x0123456789abcdef 01234567")];
	struct path *path;

	snprintf(key, sizeof(key), "%p %x", caller, spot->id);
	path = table_get(&graph->paths, key);
	if (path)
		return path;
	path = arena_new(&graph->arena, struct path);
	path->spot = spot;
	path->caller = caller;
	vec_push(&graph->arena, &caller->callees, path);
	table_set(&graph->arena, &graph->paths, arena_strdup(&graph->arena, key), path);
	return path;
}

void graph_add(struct path *path, const struct measures *measures)
{
	measures_add(&path->self, measures);
	for (; path; path = path->caller)
		measures_add(&path->total, measures);
}

static void merge_path(struct graph *merged, struct path *into, const struct path *path)
{
	measures_add(&into->self, &path->self);
	measures_add(&into->total, &path->total);
	vec_each(callee, &path->callees)
		merge_path(merged,
			   graph_extend(merged, into, graph_spot(merged, *callee->spot->whole)),
			   callee);
}

static int widest_first(const void *a, const void *b, void *graph)
{
	const struct path *left = *(struct path **)a, *right = *(struct path **)b;
	uint64_t first = graph_main(graph, &left->total), second = graph_main(graph, &right->total);

	return COMPARE(second, first) ?: strcmp(left->spot->function, right->spot->function);
}

static void sort_callees(struct graph *graph, struct path *path)
{
	if (path->callees.n > 1)
		qsort_r(path->callees.v, path->callees.n, sizeof(void *), widest_first, graph);
	vec_each(callee, &path->callees)
		sort_callees(graph, callee);
}

void graph_merge_lines(const struct graph *graph, struct graph *merged)
{
	merged->legend = graph->legend;
	merge_path(merged, &merged->root, &graph->root);
	sort_callees(merged, &merged->root);
}
