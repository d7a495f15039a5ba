/* SPDX-License-Identifier: GPL-2.0 */
/* A graph added up by function, or by something else. */
#ifndef SONDE_CONSOLE_ROWS_TALLY_H
#define SONDE_CONSOLE_ROWS_TALLY_H

#include "console/rows/graph.h"

enum grouping {
	BY_FUNCTION,
	BY_OBJECT,
	BY_PROCESS,
	BY_LINE,
	BY_THREAD,
	BY_COMMAND,
	BY_CONTAINER,
	BY_HOST,
};

/* What --by takes, by enum grouping. Ends in NULL. */
extern const char *const grouping_names[];

static inline bool groups_threads(enum grouping grouping)
{
	return grouping == BY_PROCESS || grouping >= BY_THREAD;
}

enum tally_order {
	ORDER_SELF,
	ORDER_TOTAL,
	ORDER_NAME,
};

/* The spot has only what the rows are grouped by. A recursion counts once in the total. */
struct tally_row {
	struct spot spot;
	struct measures self, total;
	struct table callers; /* from their functions to a struct measures of the calls */
	uint32_t nesting;
};

struct tally {
	VEC_FIELDS(struct tally_row *);
};

struct tally graph_tally(const struct graph *graph, struct arena *arena, enum grouping grouping,
			 enum tally_order order);

#endif
