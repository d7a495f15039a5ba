/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A compiler or linker may fold functions whose code comes out the same into one. Unlike aliases,
 * which are names of one function, their calls are then mixed up.
 */
#ifndef SONDE_DEBUGINFO_CODE_FOLDED_H
#define SONDE_DEBUGINFO_CODE_FOLDED_H

#include "debuginfo/symtab.h"

struct symbols {
	VEC_FIELDS(const struct symtab_entry *);
};

/* Returns a symbol for each function that starts where this one does; none unless several do. */
struct symbols folded_functions(struct object *object, const struct symtab_entry *symbol);

/* "first or second"; or NULL if they have one name, as overloads do. */
const char *folded_name(struct object *object, const struct symbols *functions);

#endif
