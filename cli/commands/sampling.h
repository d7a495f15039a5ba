/* SPDX-License-Identifier: GPL-2.0 */
/* What `sonde profile` and `sonde top` have in common: samples, added up in a graph. */
#ifndef SONDE_CLI_SAMPLING_H
#define SONDE_CLI_SAMPLING_H

#include "cli/commands/builtin.h"
#include "runtime/console/report/tally.h"

struct sampling {
	const struct options *options;
	struct graph graph;
	uint64_t since_ns, until_ns; /* from the start of the run */
	uint64_t idle;
	/* The stacks of the sample that comes next, the innermost frame first. */
	VEC(const struct spot *) frames;
	unsigned int n_stacks;
	char event[128];
};

/* How a table of it is shown. */
struct view {
	enum grouping grouping;
	enum tally_order order;
	uint32_t rows, width; /* 0 for the usual number, and for any width */
};

void sampling_plan(struct sampling *sampling, struct plan *plan);

/*
 * For a listener. The last two return whether the record was a sample, and the end of an
 * interval.
 */
void sampling_take_stack(struct sampling *sampling, const struct stack *stack);
bool sampling_take_sample(struct sampling *sampling, const struct print *print);
bool sampling_take_time(struct sampling *sampling, const struct print *print);

/* Starts a new interval in next, which may hold an old one. */
void sampling_restart(const struct sampling *sampling, struct sampling *next);

/* A line that says what was sampled. */
const char *sampling_title(const struct sampling *sampling, struct arena *arena);
void sampling_as_text(const struct sampling *sampling, const struct view *view, struct strbuf *out);
void sampling_as_json(const struct sampling *sampling, struct strbuf *out);

#endif
