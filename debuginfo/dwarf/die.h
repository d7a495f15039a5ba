/* SPDX-License-Identifier: GPL-2.0 */
/* Small questions to a DIE. Attributes are also sought where its origin or declaration is. */
#ifndef SONDE_DEBUGINFO_DWARF_DIE_H
#define SONDE_DEBUGINFO_DWARF_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "lib/arena.h"

#define die_each_child(child, parent)                                                    \
	for (Dwarf_Die child, *child##_at = dwarf_child(parent, &child) ? NULL : &child; \
	     child##_at; child##_at = dwarf_siblingof(&child, &child) ? NULL : &child)

uint64_t die_number(Dwarf_Die *die, unsigned int attribute, uint64_t otherwise);
bool die_flag(Dwarf_Die *die, unsigned int attribute);
const char *die_string(Dwarf_Die *die, unsigned int attribute);
/* Returns result, or NULL if there is no such attribute. */
Dwarf_Die *die_follow(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *result);

/* The abstract DIE that a concrete one is an instance of, or else itself. */
Dwarf_Die die_origin(Dwarf_Die *die);

/* The path that DW_AT_decl_file or DW_AT_call_file stands for, or NULL. */
const char *die_file(Dwarf_Die *die, unsigned int attribute);
/* Completes a path that the unit of a DIE mentions. May return the path itself. */
const char *die_full_path(Dwarf_Die *die, const char *path, struct arena *arena);

/* The source file of the unit that a DIE is in, or NULL. */
const char *die_unit_path(Dwarf_Die *die, struct arena *arena);

/* The name of a type after those of the namespaces and classes around it, or NULL. */
const char *die_qualified_name(Dwarf_Die *die, struct arena *arena);

/* Its mangled name, or NULL. */
const char *die_linkage_name(Dwarf_Die *die);

/* The DIE with a function's file and line: itself or, for a lambda of gcc's, its class. */
Dwarf_Die die_with_source(Dwarf_Die *die);

/* As in the source, with its namespaces. Never NULL. */
const char *die_source_name(Dwarf_Die *die, struct arena *arena);

/* The first instruction of a function or an inlined copy, or 0 if it has no code. */
uint64_t die_entry(Dwarf_Die *die);

bool die_is_from_gcc(Dwarf_Die *die);
bool die_is_from_c(Dwarf_Die *die);
bool die_is_from_cxx(Dwarf_Die *die);
bool die_is_from_rust(Dwarf_Die *die);
bool die_is_from_assembly(Dwarf_Die *die);

/* Finds the inlined copy directly within a function or copy that holds an address. */
bool die_inlined_at(Dwarf_Die *function, uint64_t address, Dwarf_Die *inlined);

#endif
