// SPDX-License-Identifier: GPL-2.0
/* The names of DIEs, with the namespaces, classes and functions around them. */
#include <inttypes.h>

#include "debuginfo/dwarf/die.h"
#include "debuginfo/names.h"

/* Steps to the child that is a DIE or holds it. DIEs lie in memory in the order of a walk. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *die)
{
	Dwarf_Die last = {};

	die_each_child(child, scope) {
		if (child.addr > die->addr)
			break;
		last = child;
	}
	*scope = last;
	return last.addr != NULL;
}

/* From the outermost to the one that holds the DIE itself. */
#define die_each_scope(scope, die)                                                 \
	for (Dwarf_Die scope, *scope##_top = dwarf_diecu(die, &scope, NULL, NULL); \
	     scope##_top && step_towards(&scope, die) && scope.addr != (die)->addr;)

const char *die_qualified_name(Dwarf_Die *die, struct arena *arena)
{
	const char *name = dwarf_diename(die), *prefix = "";

	if (!name || die_is_from_c(die))
		return name;
	die_each_scope(scope, die)
		if (dwarf_tag(&scope) != DW_TAG_subprogram && dwarf_diename(&scope))
			prefix = arena_printf(arena, "%s%s::", prefix, dwarf_diename(&scope));
	return arena_printf(arena, "%s%s", prefix, name);
}

const char *die_linkage_name(Dwarf_Die *die)
{
	const char *symbol =
		die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);

	return symbol && is_mangled(symbol) ? symbol : NULL;
}

/* The DIE that stands where the source first names a function. */
static Dwarf_Die declaration_of(Dwarf_Die *die)
{
	Dwarf_Die origin = die_origin(die), declaration;

	return die_follow(&origin, DW_AT_specification, &declaration) ? declaration : origin;
}

static bool is_record(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

Dwarf_Die die_with_source(Dwarf_Die *die)
{
	Dwarf_Die declaration, found = *die;

	if (dwarf_hasattr_integrate(die, DW_AT_decl_line) ||
	    !starts_with(dwarf_diename(die) ?: "", "operator()"))
		return found;
	declaration = declaration_of(die);
	die_each_scope(scope, &declaration)
		if (is_record(&scope))
			found = scope;
	return found;
}

/* A class without a name is as a rule a lambda's, and only its place tells it from others. */
static const char *scope_name(Dwarf_Die *scope, struct arena *arena)
{
	if (dwarf_tag(scope) == DW_TAG_namespace)
		return dwarf_diename(scope) ?: "(anonymous namespace)";
	if (dwarf_tag(scope) == DW_TAG_subprogram || dwarf_diename(scope) || !is_record(scope))
		return dwarf_diename(scope);
	return arena_printf(arena, "{lambda:%" PRIu64 ":%" PRIu64 "}",
			    die_number(scope, DW_AT_decl_line, 0),
			    die_number(scope, DW_AT_decl_column, 0));
}

/* gcc gives no linkage name to a function that no other file can call. */
static const char *local_function_name(Dwarf_Die *die, struct arena *arena)
{
	Dwarf_Die declaration = declaration_of(die);
	const char *prefix = "";

	die_each_scope(scope, &declaration) {
		const char *symbol =
			dwarf_tag(&scope) == DW_TAG_subprogram ? die_linkage_name(&scope) : NULL;
		const char *name = symbol ? source_name(arena, symbol) : scope_name(&scope, arena);

		if (name)
			prefix = arena_printf(arena, "%s%s::", symbol ? "" : prefix, name);
	}
	return arena_printf(arena, "%s%s", prefix, dwarf_diename(die));
}

const char *die_source_name(Dwarf_Die *die, struct arena *arena)
{
	const char *symbol = die_linkage_name(die);

	if (symbol)
		return source_name(arena, symbol);
	if (dwarf_tag(die) == DW_TAG_variable || !dwarf_diename(die) || die_is_from_c(die))
		return dwarf_diename(die) ?: "";
	return local_function_name(die, arena);
}
