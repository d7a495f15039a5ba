/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the statements of a line start a pass through it, by the flow of control. */
#ifndef SONDE_DEBUGINFO_DWARF_LINE_PASSES_H
#define SONDE_DEBUGINFO_DWARF_LINE_PASSES_H

#include "debuginfo/code/code.h"

struct statement {
	uint64_t address;
	int line, column;
	bool starts_pass;
	bool is_judged; /* that has been worked out for its line */
};

struct statements {
	VEC_FIELDS(struct statement);
};

/*
 * Sets starts_pass in those statements of a line that can follow one of another line, or the start
 * of the code. The statements at one address must be neighbours, in the order in which they run.
 */
void find_passes(const struct instructions *code, uint64_t start, int line,
		 struct statements *statements);

#endif
