/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes types as C that the compiler takes for the same types, where that matters to a call: by
 * their names and sizes, but without members.
 */
#ifndef SONDE_DEBUGINFO_TYPES_C_TYPES_H
#define SONDE_DEBUGINFO_TYPES_C_TYPES_H

#include "debuginfo/types/type.h"
#include "lib/strbuf.h"
#include "lib/table.h"

struct c_types {
	struct arena *arena;
	struct strbuf *out; /* gets the definitions that the names need */
	struct table defined;
};

/* Returns text that can stand before a variable's name, or NULL if the type is not known well. */
const char *c_type_name(struct c_types *types, const struct data_type *type);

#endif
