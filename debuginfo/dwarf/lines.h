/* SPDX-License-Identifier: GPL-2.0 */
/* Which lines the code of a function or an inlined copy comes from. */
#ifndef SONDE_DEBUGINFO_DWARF_LINES_H
#define SONDE_DEBUGINFO_DWARF_LINES_H

#include <elfutils/libdw.h>

#include "debuginfo/code/place.h"

/* Keeps those of the places from first on whose function spans a line of the pattern. */
int keep_spanning(const struct place_pattern *pattern, struct places *places, uint32_t first,
		  struct failure *why);

/* How many rows of the line table come before a statement's own, at its address. */
unsigned int statement_view(Dwarf_Die *function, const struct place *statement);

/* Sorts the places from first on by address, and drops those that repeat. */
void sort_places(struct places *places, uint32_t first);

#endif
