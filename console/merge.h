/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --merge: adds up the histograms, statistics and numbers of globals that a script prints on
 * several machines. What a machine prints of one element for the Nth time goes with the Nth of the
 * others.
 */
#ifndef SONDE_CONSOLE_MERGE_H
#define SONDE_CONSOLE_MERGE_H

#include "console/rows/row.h"
#include "lib/table.h"

struct merge {
	struct arena arena;
	struct table counts; /* how often each machine has printed each element */
	struct table by_key;
	VEC(struct merged *) sums;
	u32 n_shown;
};

/* Returns false for a row that cannot be added up. */
bool merge_add(struct merge *merge, u32 machine, const struct row *row);
/* Returns the oldest sum, if so many machines have added to it; else NULL. */
const struct row *merge_next(struct merge *merge, u32 n_machines);

#endif
