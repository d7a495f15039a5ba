/* SPDX-License-Identifier: GPL-2.0 */
/* What BTF and DWARF each know of variables, for this folder alone. */
#ifndef SONDE_DEBUGINFO_VARIABLE_ORIGIN_H
#define SONDE_DEBUGINFO_VARIABLE_ORIGIN_H

#include "debuginfo/names.h"
#include "debuginfo/variable.h"

/* The symbol whose code a place is in, or "". */
const char *place_symbol_name(const struct place *place);

/* Gives a variable the one piece that it has at an address of an object. */
void put_at_address(struct object *object, uint64_t address, struct variable *variable);

#endif
