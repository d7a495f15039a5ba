/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that a function makes, as far as DWARF records them. */
#ifndef SONDE_DEBUGINFO_CALLEES_H
#define SONDE_DEBUGINFO_CALLEES_H

#include "debuginfo/place.h"

struct callee {
	struct place place;  /* an entry in the caller's object, or an inlined copy */
	uint64_t returns_to; /* 0 for an inlined copy, and for a tail call */
};

struct callees {
	VEC_FIELDS(struct callee);
};

/* Appends one for each direct call, and for each function that its name may stand for. */
int find_callees(const struct place *caller, struct callees *callees, struct failure *why);

#endif
