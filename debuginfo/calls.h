/* SPDX-License-Identifier: GPL-2.0 */
/* Where the CPU's calling convention puts things. What it cannot place is given no pieces. */
#ifndef SONDE_DEBUGINFO_CALLS_H
#define SONDE_DEBUGINFO_CALLS_H

#include "debuginfo/variable.h"

/*
 * As at the first instruction. These must be all the parameters, in order, with their types. Those
 * of 32-bit code are left alone, as compilers choose among several conventions there.
 */
void cpu_place_parameters(struct arena *arena, const struct data_type *result,
			  struct variable *parameters, size_t count);

/* As just after the return. */
void cpu_place_result(struct arena *arena, struct variable *result);

/* The canonical frame address at the first instruction. */
const struct formula *cpu_entry_frame(struct arena *arena, const struct object *object);

#endif
