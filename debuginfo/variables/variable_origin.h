/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources of variables know of each other, for this folder alone. */
#ifndef SONDE_DEBUGINFO_VARIABLES_VARIABLE_ORIGIN_H
#define SONDE_DEBUGINFO_VARIABLES_VARIABLE_ORIGIN_H

#include "debuginfo/names.h"
#include "debuginfo/variables/variable.h"

/* The arguments of find_variable(). */
struct variable_query {
	const char *name, *file;
	const struct place *place;
};

/* Whether the code at a place takes other arguments than the source says. */
bool place_is_clone(const struct place *place);
const char *place_symbol_name(const struct place *place);
bool may_differ_from_btf(const struct place *place);
bool may_lack_result(const struct place *place);
/* As place_result(), if the callers have use for it. */
int place_usual_result(const struct place *place, struct variable *result, struct failure *why);
/* LLVM drops a result that no caller uses, and before version 15 leaves no trace of that. */
bool result_depends_on_callers(const struct place *place);
/* Whether the code shows that some caller takes each register of a result. */
bool callers_use_result(const struct place *place, const struct variable *result);

/* Fails with a cause, followed by why the object has no DWARF if that is so. */
int fail_for_want_of_dwarf(struct object *object, const char *cause, struct failure *why);

/* Gives a variable the one piece that it has at an address of an object. */
void put_at_address(struct object *object, uint64_t address, struct variable *variable);

/* The next two need this to be true. A parameter may lack a name. */
bool dwarf_describes(const struct place *place);
int dwarf_variables(const struct place *place, struct variables *variables, struct failure *why);
/* Also says whether it is returned as the calling convention has it. */
const struct data_type *dwarf_result(const struct place *place, bool *as_usual);

/* Returns how many it found, 0 or 1; or -1 if there are several. */
int dwarf_find_variable(struct object *object, const struct variable_query *query,
			struct variable *variable, struct failure *why);

#endif
