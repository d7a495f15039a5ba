// SPDX-License-Identifier: GPL-2.0
#include "console/rows/graph.h"

#include <stdio.h>

void graph_deinit(struct graph *graph)
{
	arena_deinit(&graph->arena);
	*graph = (struct graph){ .legend = graph->legend };
}

void graph_move(struct graph *to, struct graph *from)
{
	*to = *from;
	vec_each(path, &to->root.callees)
		path->caller = &to->root;
	*from = (struct graph){ .legend = from->legend };
}

const struct spot *graph_spot(struct graph *graph, struct spot spot)
{
	struct arena *arena = &graph->arena;
	struct spot *own;
	STRBUF(key);

	spot.file = spot.file ?: "";
	spot.process = spot.process ?: "";
	spot.container = spot.container ?: "";
	spot.host = spot.host ?: "";
	strbuf_addf(&key, "%d %u %u %u %zu %zu %zu %zu %zu %s%s%s%s%s%s", spot.kind, spot.line,
		    spot.pid, spot.tid, strlen(spot.function), strlen(spot.object),
		    strlen(spot.file), strlen(spot.container), strlen(spot.host), spot.function,
		    spot.object, spot.file, spot.container, spot.host, spot.process);
	own = table_get(&graph->spots, key.data);
	if (own)
		return own;
	own = arena_memdup(arena, &spot, sizeof(spot));
	own->function = arena_strdup(arena, spot.function);
	own->object = arena_strdup(arena, spot.object);
	own->file = arena_strdup(arena, spot.file);
	own->process = arena_strdup(arena, spot.process);
	own->container = *spot.container ? arena_strdup(arena, spot.container) : "";
	own->host = *spot.host ? arena_strdup(arena, spot.host) : "";
	table_set(arena, &graph->spots, strbuf_copy(&key, arena), own);
	own->id = graph->spots.entries.n;
	own->whole = graph_spot(graph, (struct spot){ .kind = spot.kind,
						      .function = spot.function,
						      .object = spot.object,
						      .role = spot.role });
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
	path->depth = caller->depth + 1;
	vec_push(&graph->arena, &caller->callees, path);
	table_set(&graph->arena, &graph->paths, arena_strdup(&graph->arena, key), path);
	path->id = graph->paths.entries.n;
	return path;
}

static const struct spot *new_spot(struct graph *graph, const struct frame *frame, bool is_user)
{
	struct arena arena __cleanup(arena_deinit) = {};

	return graph_spot(graph,
			  (struct spot){
				  .kind = is_user ? SPOT_USER : SPOT_KERNEL,
				  .function = frame_function(&arena, frame),
				  .object = frame->object ?: (is_user ? "[unknown]" : "kernel"),
				  .file = frame->file,
				  .line = frame->file ? frame->line : 0,
				  .role = frame->role,
			  });
}

static const struct spot *spot_of_frame(struct graph *graph, const struct frame *frame,
					bool is_user)
{
	char key[sizeof("0x0123456789abcdef 1")];
	const struct spot *spot;

	snprintf(key, sizeof(key), "%p %d", frame, is_user);
	spot = table_get(&graph->frames, key);
	if (!spot) {
		spot = new_spot(graph, frame, is_user);
		table_set(&graph->arena, &graph->frames, arena_strdup(&graph->arena, key),
			  (void *)spot);
	}
	return spot;
}

struct path *graph_follow(struct graph *graph, struct path *caller, const struct stack *stack)
{
	for (uint32_t i = stack->levels.n; i--;)
		caller = graph_extend(
			graph, caller,
			spot_of_frame(graph, stack->levels.v[i].frame, stack->is_user));
	return caller;
}

void graph_add(struct path *path, const struct measures *measures)
{
	measures_add(&path->self, measures);
	for (; path; path = path->caller)
		measures_add(&path->total, measures);
}

void graph_add_up(struct graph *graph)
{
	for (uint32_t i = graph->paths.entries.n; i--;) {
		struct path *path = graph->paths.entries.v[i].value;

		measures_add(&path->total, &path->self);
		measures_add(&path->caller->total, &path->total);
	}
}

static void copy_paths(const struct graph *graph, struct graph *copy, bool keeps_lines)
{
	static const struct spot deeper = { SPOT_PRUNED, "[deeper]", "", .line = 0 };
	autofree struct path **copies = xzalloc((graph->paths.entries.n + 1) * sizeof(*copies));

	copy->legend = graph->legend;
	copies[0] = &copy->root;
	table_each(entry, &graph->paths) {
		const struct path *path = entry.value;
		const struct spot *spot = keeps_lines ? path->spot : path->spot->whole;
		struct path *into = copies[path->caller->id];

		if (path->depth <= MAX_SHOWN_DEPTH)
			into = graph_extend(
				copy, into,
				graph_spot(copy, path->depth < MAX_SHOWN_DEPTH ? *spot : deeper));
		measures_add(&into->self, &path->self);
		copies[path->id] = into;
	}
	graph_add_up(copy);
}

void graph_copy(const struct graph *graph, struct graph *copy)
{
	copy_paths(graph, copy, true);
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
	copy_paths(graph, merged, false);
	sort_callees(merged, &merged->root);
}
