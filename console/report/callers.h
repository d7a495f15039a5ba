/* SPDX-License-Identifier: GPL-2.0 */
/* Who called one row of a profile. */
#ifndef SONDE_CONSOLE_REPORT_CALLERS_H
#define SONDE_CONSOLE_REPORT_CALLERS_H

#include "console/report/sampling.h"

/* Whether a spot belongs to a row of a tally. */
bool spot_is_of_row(const struct spot *spot, const struct spot *row, enum grouping grouping);

/*
 * Adds a line to a table of samples for each caller of a row, and below each for its own callers,
 * to some depth. A line has those of the row's samples that came that way.
 */
void callers_add(struct sheet *sheet, const struct graph *graph, const struct spot *row,
		 enum grouping grouping, uint32_t depth);

#endif
