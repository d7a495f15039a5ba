/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tree of call paths, with what was measured on each. All reports of profiles are made
 * from it.
 */
#ifndef SONDE_CONSOLE_ROWS_GRAPH_H
#define SONDE_CONSOLE_ROWS_GRAPH_H

#include "console/rows/row.h"
#include "lib/table.h"

enum spot_kind {
	SPOT_USER,
	SPOT_KERNEL,
	SPOT_PRUNED, /* stands for all that was cut off below a path */
	SPOT_THREAD, /* stands above a stack; its function is the name */
};

/* A line of a function or, without a line, the whole of it. */
struct spot {
	enum spot_kind kind;
	const char *function, *object, *file; /* never NULL */
	uint32_t line;
	const char *process, *container, *host; /* these and the next two are of a thread */
	uint32_t pid, tid;
	uint32_t id; /* from 1 */
	const struct spot *whole;
	enum frame_role role;
};

enum measure {
	MEASURE_COUNT,	/* samples, waits or calls */
	MEASURE_WEIGHT, /* nanoseconds or events */
	MEASURE_BLOCKED,
	MEASURE_PREEMPTED,
	MEASURE_BEFORE, /* in a comparison, the weight of the earlier run */
	N_MEASURES,
	/* For a legend that names them. */
	MEASURE_OTHER_COUNT = MEASURE_BLOCKED,
	MEASURE_OTHER_WEIGHT = MEASURE_PREEMPTED,
};

struct measures {
	uint64_t of[N_MEASURES];
};

struct path {
	const struct spot *spot; /* NULL at the root */
	struct path *caller;
	VEC(struct path *) callees;
	struct measures self, total;
	uint32_t id; /* from 1, and above that of its caller */
	uint32_t depth;
};

/* What the numbers mean. */
struct legend {
	const char *title;
	const char *origin;			/* what was probed, where and when */
	const char *count, *weight;		/* as in "samples" and "cpu-clock" */
	const char *other_count, *other_weight; /* a second pair, for pprof; or NULL */
	bool weight_is_time, weight_is_bytes;
	enum measure main; /* gives the shares */
	bool counts_calls; /* a caller's count does not include those of its callees */
	bool divides_time; /* of threads: into blocked, preempted, and the rest on a CPU */
	bool compares;	   /* it has MEASURE_BEFORE */
};

/* Calls of a function that no path has. Their time lies in a spot of kind SPOT_PRUNED. */
struct loose_calls {
	const struct spot *spot;
	const char *caller; /* its function, or NULL */
	struct measures self, total;
};

/* Start from the legend. */
struct graph {
	struct legend legend;
	struct arena arena;
	struct table spots, paths;
	struct table frames; /* their spots, by their addresses */
	struct path root;
	VEC(struct loose_calls) loose;
};

/* Leaves it empty, with its legend. */
void graph_deinit(struct graph *graph);

/* Leaves from as graph_deinit() would. */
void graph_move(struct graph *to, struct graph *from);

/* Returns the graph's own copy of a spot. */
const struct spot *graph_spot(struct graph *graph, struct spot spot);
struct path *graph_extend(struct graph *graph, struct path *caller, const struct spot *spot);
/* Goes on through the frames of a stack, from the outermost. */
struct path *graph_follow(struct graph *graph, struct path *caller, const struct stack *stack);
void graph_add(struct path *path, const struct measures *measures);
/* Works out the totals, in a graph whose paths have been given only their own measures. */
void graph_add_up(struct graph *graph);

/*
 * A recursion can make a graph of any depth, and most formats repeat a path for each of its
 * callees. So what is shown is a copy, in which all from this depth on counts under one spot.
 */
#define MAX_SHOWN_DEPTH 4096

/* Both fill an empty graph. The second leaves out the lines, and puts the widest callees first. */
void graph_copy(const struct graph *graph, struct graph *copy);
void graph_merge_lines(const struct graph *graph, struct graph *merged);

static inline void measures_add(struct measures *sum, const struct measures *more)
{
	for (int i = 0; i < N_MEASURES; i++)
		sum->of[i] += more->of[i];
}

static inline uint64_t measures_on_cpu(const struct measures *measures)
{
	return measures->of[MEASURE_WEIGHT] - measures->of[MEASURE_BLOCKED] -
	       measures->of[MEASURE_PREEMPTED];
}

static inline uint64_t graph_main(const struct graph *graph, const struct measures *measures)
{
	return measures->of[graph->legend.main];
}

/* In percent. */
static inline double graph_share(const struct graph *graph, const struct measures *measures)
{
	return 100.0 * (double)graph_main(graph, measures) /
	       (double)(graph_main(graph, &graph->root.total) ?: 1);
}

#endif
