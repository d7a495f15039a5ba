/* SPDX-License-Identifier: GPL-2.0 */
/* The direct calls that a function makes within its object. */
#ifndef SONDE_DEBUGINFO_CODE_CALLEES_H
#define SONDE_DEBUGINFO_CODE_CALLEES_H

#include "debuginfo/code/code.h"

struct callee {
	struct place place;	 /* an entry, or an inlined copy */
	struct instruction call; /* to an entry; a jump if it is a tail call */
};

struct callees {
	VEC_FIELDS(struct callee);
};

/* Appends one for each call, and with DWARF for each inlined copy. */
int find_callees(const struct place *caller, struct callees *callees, struct failure *why);

#endif
