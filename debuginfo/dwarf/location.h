/* SPDX-License-Identifier: GPL-2.0 */
/* From DWARF's locations to pieces and formulas. */
#ifndef SONDE_DEBUGINFO_DWARF_LOCATION_H
#define SONDE_DEBUGINFO_DWARF_LOCATION_H

#include <elfutils/libdw.h>

#include "debuginfo/variables/variable.h"

/* Where and when variables are looked at. For a global, only the first two are set. */
struct eval_context {
	struct object *object;
	struct arena *arena;
	uint64_t address;
	unsigned int view; /* how many statements without code lie before, at this same address */
	bool at_entry;	   /* the function has not made its frame yet */
	const struct formula *frame, *frame_base; /* the canonical address, and DW_OP_fbreg's */
};

struct expression {
	Dwarf_Attribute *attribute;
	Dwarf_Op *ops;
	size_t count;
};

void eval_context_init(struct eval_context *context, const struct place *place);

/* Gives a variable the pieces that its DIE describes, or none. It must have its type. */
void locate_variable(const struct eval_context *context, Dwarf_Die *die, struct variable *variable);

/* The same at a function's entry, for a parameter in a slot that the function is yet to fill. */
struct spills;
void locate_spilled(const struct eval_context *context, const struct spills *spills, Dwarf_Die *die,
		    struct variable *variable);

/* Whether a variable has different locations in different parts of the code. */
bool has_location_list(Dwarf_Die *die);

/* Evaluates an expression that has no DW_OP_piece. The size of the result is not set. */
struct piece evaluate_dwarf(const struct eval_context *context, struct expression expression);

#endif
