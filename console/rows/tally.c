// SPDX-License-Identifier: GPL-2.0
#include "console/rows/tally.h"

const char *const grouping_names[] = { "function", "object",	"process", "line", "thread",
				       "command",  "container", "host",	   NULL };

struct walk {
	const struct graph *graph;
	struct arena *arena;
	enum grouping grouping;
	enum tally_order order;
	struct table rows;
	struct tally_row **of_spot; /* by id */
	struct tally tally;
};

/* A process that runs one program after another has a row for each. */
static struct spot group_of(const struct walk *walk, const struct spot *spot)
{
	struct spot group = *spot->whole;

	if (walk->grouping == BY_LINE || walk->grouping == BY_THREAD)
		return *spot;
	if (walk->grouping == BY_PROCESS)
		return (struct spot){ SPOT_THREAD, spot->process,    "",
				      "",	   .pid = spot->pid, .host = spot->host };
	if (walk->grouping == BY_HOST || walk->grouping == BY_CONTAINER)
		group.function = walk->grouping == BY_HOST ? spot->host : spot->container;
	if (walk->grouping == BY_OBJECT)
		group.function = "";
	return group;
}

static struct tally_row *row_of(struct walk *walk, const struct spot *spot)
{
	struct tally_row *row = walk->of_spot[spot->id];
	struct spot group;
	const char *key;

	if (row || spot->kind == SPOT_PRUNED ||
	    (spot->kind == SPOT_THREAD) != groups_threads(walk->grouping))
		return row;
	group = group_of(walk, spot);
	key = arena_printf(walk->arena, "%u %u %u %zu %zu %zu %s%s%s%s", group.line, group.pid,
			   group.tid, strlen(group.function), strlen(group.object),
			   strlen(group.host), group.function, group.object, group.host,
			   group.file);
	row = table_get(&walk->rows, key);
	if (!row) {
		row = arena_new(walk->arena, struct tally_row);
		row->spot = group;
		table_set(walk->arena, &walk->rows, key, row);
		vec_push(walk->arena, &walk->tally, row);
	}
	return walk->of_spot[spot->id] = row;
}

static void note_caller(struct walk *walk, struct tally_row *row, const char *caller,
			const struct measures *self)
{
	struct measures *calls;

	if (!caller || !walk->graph->legend.counts_calls)
		return;
	calls = table_get(&row->callers, caller);
	if (!calls) {
		calls = arena_new(walk->arena, struct measures);
		table_set(walk->arena, &row->callers, caller, calls);
	}
	measures_add(calls, self);
}

static void add_loose(struct walk *walk, const struct loose_calls *calls)
{
	struct tally_row *row = row_of(walk, calls->spot);

	if (!row)
		return;
	measures_add(&row->self, &calls->self);
	measures_add(&row->total, &calls->total);
	note_caller(walk, row, calls->caller, &calls->self);
}

/* As in Python's own profiles, what the interpreter does for a function is that function's work. */
static struct tally_row *bearer_of(struct walk *walk, const struct path *path)
{
	const struct path *above = path;

	if (walk->grouping != BY_FUNCTION && walk->grouping != BY_LINE)
		return row_of(walk, path->spot);
	while (above->spot->role == ROLE_INTERPRETER && above->caller->spot)
		above = above->caller;
	return row_of(walk, above->spot->role == ROLE_PYTHON ? above->spot : path->spot);
}

static void enter(struct walk *walk, const struct path *path)
{
	struct tally_row *row = row_of(walk, path->spot);

	if (!row)
		return;
	measures_add(&bearer_of(walk, path)->self,
		     groups_threads(walk->grouping) ? &path->total : &path->self);
	if (!row->nesting++)
		measures_add(&row->total, &path->total);
	note_caller(walk, row, path->caller->spot ? path->caller->spot->function : NULL,
		    &path->self);
}

static void leave(struct walk *walk, const struct path *path)
{
	struct tally_row *row = path->spot ? row_of(walk, path->spot) : NULL;

	if (row)
		row->nesting--;
}

/* Without recursion, as the graph may be of any depth. */
static void visit_paths(struct walk *walk)
{
	autofree uint32_t *visited = xzalloc((walk->graph->paths.entries.n + 1) * sizeof(*visited));

	for (const struct path *path = &walk->graph->root; path;) {
		if (visited[path->id] < path->callees.n) {
			path = path->callees.v[visited[path->id]++];
			enter(walk, path);
		} else {
			leave(walk, path);
			path = path->caller;
		}
	}
}

static int larger_first(const struct graph *graph, const struct measures *a,
			const struct measures *b)
{
	return COMPARE(graph_main(graph, b), graph_main(graph, a));
}

static int compare_spots(const struct spot *a, const struct spot *b)
{
	int order = strcmp(a->function, b->function) ?: strcmp(a->object, b->object);

	order = order ?: COMPARE(a->line, b->line);
	order = order ?: COMPARE(a->pid, b->pid);
	return order ?: COMPARE(a->tid, b->tid);
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct tally_row *left = *(struct tally_row **)a, *right = *(struct tally_row **)b;
	const struct walk *walk = context;
	int by_self = larger_first(walk->graph, &left->self, &right->self);
	int by_total = larger_first(walk->graph, &left->total, &right->total);
	int by_name = compare_spots(&left->spot, &right->spot);

	if (walk->order == ORDER_NAME)
		return by_name;
	return (walk->order == ORDER_SELF ? by_self ?: by_total : by_total ?: by_self) ?: by_name;
}

struct tally graph_tally(const struct graph *graph, struct arena *arena, enum grouping grouping,
			 enum tally_order order)
{
	struct walk walk = { .graph = graph, .arena = arena, .grouping = grouping, .order = order };

	walk.of_spot = arena_array(arena, struct tally_row *, graph->spots.entries.n + 1);
	visit_paths(&walk);
	vec_each_ref(calls, &graph->loose)
		add_loose(&walk, calls);
	if (walk.tally.n > 1)
		qsort_r(walk.tally.v, walk.tally.n, sizeof(void *), compare_rows, &walk);
	return walk.tally;
}
