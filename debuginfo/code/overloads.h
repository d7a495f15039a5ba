/* SPDX-License-Identifier: GPL-2.0 */
/* Narrows the C++ functions that a name has matched. Both take the places from the first on. */
#ifndef SONDE_DEBUGINFO_CODE_OVERLOADS_H
#define SONDE_DEBUGINFO_CODE_OVERLOADS_H

#include "debuginfo/code/place.h"

/* Leaves one place for each object that is constructed or destroyed. */
void drop_outer_variants(struct places *places, uint32_t first);

/* "get()" means "get() const" only if there is no other. */
void drop_const_overloads(struct places *places, uint32_t first, const char *pattern);

#endif
