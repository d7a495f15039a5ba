/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tree of call paths, with what was measured on each. All reports of profiles are made
 * from it.
 */
#ifndef SONDE_REPORT_GRAPH_H
#define SONDE_REPORT_GRAPH_H

#include "lib/strbuf.h"
#include "lib/table.h"

enum spot_kind {
	SPOT_USER,
	SPOT_KERNEL,
	SPOT_PRUNED,  /* stands for all that was cut off below a path */
	SPOT_PROCESS, /* stands above a stack; its function is the name, and its line the id */
};

/* A line of a function or, without a line, the whole of it. */
struct spot {
	enum spot_kind kind;
	const char *function, *object, *file; /* never NULL */
	uint32_t line;
	uint32_t id; /* from 1 */
	const struct spot *whole;
};

enum measure {
	MEASURE_COUNT,	/* samples, waits or calls */
	MEASURE_WEIGHT, /* nanoseconds or events */
	MEASURE_BLOCKED,
	MEASURE_PREEMPTED,
	N_MEASURES,
};

struct measures {
	uint64_t of[N_MEASURES];
};

struct path {
	const struct spot *spot; /* NULL at the root */
	struct path *caller;
	VEC(struct path *) callees;
	struct measures self, total;
};

/* What the numbers mean. */
struct legend {
	const char *title;
	const char *count, *weight; /* as in "samples" and "cpu-clock" */
	bool weight_is_time;
	enum measure main; /* gives the shares */
	bool counts_calls; /* a caller's count does not include those of its callees */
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
	struct path root;
	VEC(struct loose_calls) loose;
};

/* Leaves it empty, with its legend. */
void graph_deinit(struct graph *graph);

/* Returns the graph's own copy of a spot. */
const struct spot *graph_spot(struct graph *graph, struct spot spot);
struct path *graph_extend(struct graph *graph, struct path *caller, const struct spot *spot);
void graph_add(struct path *path, const struct measures *measures);

/*
 * Fills an empty graph with the same paths, without their lines and with the widest callees
 * first.
 */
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
