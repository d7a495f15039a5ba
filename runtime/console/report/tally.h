/* SPDX-License-Identifier: GPL-2.0 */
/* A graph added up by function, or by something else. */
#ifndef SONDE_REPORT_TALLY_H
#define SONDE_REPORT_TALLY_H

#include "runtime/console/report/graph.h"

enum grouping {
	BY_FUNCTION,
	BY_OBJECT,
	BY_PROCESS,
	BY_LINE,
};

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
