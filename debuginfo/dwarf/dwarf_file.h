/* SPDX-License-Identifier: GPL-2.0 */
/* An object's DWARF, and an index of it that spares reading most of it. */
#ifndef SONDE_DEBUGINFO_DWARF_DWARF_FILE_H
#define SONDE_DEBUGINFO_DWARF_DWARF_FILE_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "debuginfo/catalog.h"
#include "debuginfo/debuginfo.h"

/* How deep DIEs are followed, so that damaged DWARF cannot exhaust the stack. */
#define MAX_DIE_DEPTH 256

enum index_kind {
	INDEX_FUNCTION,
	INDEX_FRAGMENT, /* a further range of a function's code */
	INDEX_INLINED,
	INDEX_VARIABLE, /* its file is that of its unit */
	/* Of these, only the first definition of each name is there. */
	INDEX_CODELESS, /* a function whose code was dropped, or folded into another's */
	INDEX_STRUCT,
	INDEX_UNION,
	INDEX_ENUM,
	INDEX_TYPEDEF,	  /* or a base type */
	INDEX_ENUMERATOR, /* its DIE is that of the enum */
	N_INDEX_KINDS,
};

/* The rows are in order of address, which only code has. C++ names are qualified. */
struct index_row {
	uint32_t name, file;
	uint32_t line;
	uint32_t kind;
	uint64_t address;
	uint64_t die; /* for object_die() */
};

Dwarf *object_dwarf(struct object *object, struct failure *why);
const struct catalog *object_index(struct object *object, struct failure *why);

/* For those that can do without: NULL if there is no DWARF, with a warning if it is damaged. */
const struct catalog *object_index_if_any(struct object *object);

/* The function whose own code holds an address, or NULL. */
const struct index_row *object_function_at(struct object *object, uint64_t address);
/* The same for its first instruction, which needs no more than the index. Of several, the named. */
const struct index_row *index_function_from(const struct catalog *index, uint64_t address,
					    const char *name);

/* Returns the rules for unwinding from an address, which the caller frees; or NULL. */
Dwarf_Frame *object_frame_at(struct object *object, uint64_t address);

uint64_t die_reference(Dwarf *dwarf, Dwarf_Die *die);
/* The same, but quicker, for a DIE in the split unit of a skeleton. */
uint64_t split_die_reference(Dwarf_Die *skeleton, Dwarf_Die *die);
/* Turns the top DIE of a skeleton into that of its split unit. Returns false for any other. */
bool enter_split_unit(Dwarf_Die *unit);
int object_die(struct object *object, uint64_t reference, Dwarf_Die *die, struct failure *why);

void index_build(Dwarf *dwarf, struct arena *arena, struct catalog *index);

#endif
