// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/callees.h"

#include "debuginfo/die.h"
#include "debuginfo/dwarf_file.h"
#include "debuginfo/object.h"

struct search {
	struct object *object;
	struct arena *arena;
	struct callees *callees;
	struct failure *why;
};

/* DWARF 5 renamed the attributes that gcc had before. */
static uint64_t return_address(Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr address = 0;

	if (!die_flag(call, DW_AT_call_tail_call) && !die_flag(call, DW_AT_GNU_tail_call))
		dwarf_formaddr(dwarf_attr(call, DW_AT_call_return_pc, &attribute) ?:
				       dwarf_attr(call, DW_AT_low_pc, &attribute),
			       &address);
	return address;
}

static void add_call(const struct search *search, Dwarf_Die *call)
{
	struct place_pattern pattern = {};
	struct places entries = {};
	struct failure ignored;
	Dwarf_Die origin;

	if (!die_follow(call, DW_AT_call_origin, &origin) &&
	    !die_follow(call, DW_AT_abstract_origin, &origin))
		return;
	pattern.function =
		die_string(&origin, DW_AT_linkage_name) ?: die_string(&origin, DW_AT_name);
	if (pattern.function)
		find_functions(search->object, &pattern, FIND_CALLED | FIND_PARTS, &entries,
			       &ignored);
	vec_each(entry, &entries)
		if (!die_entry(&origin) || die_entry(&origin) == entry.address)
			vec_push(search->arena, search->callees, { entry, return_address(call) });
}

static void add_inlined(const struct search *search, Dwarf_Die *copy)
{
	const char *file = die_file(copy, DW_AT_decl_file);
	struct place place = {
		.object = search->object,
		.kind = PLACE_INLINED,
		.line = die_number(copy, DW_AT_decl_line, 0),
		.file = file ? die_full_path(copy, file, search->arena) : NULL,
		.function = die_source_name(copy, search->arena),
		.address = die_entry(copy),
		.die = die_reference(object_dwarf(search->object, search->why), copy),
	};

	place.symbol = symtab_at(object_symtab(search->object), place.address);
	if (place.address && place.symbol)
		vec_push(search->arena, search->callees, { place, 0 });
}

static void search_block(const struct search *search, Dwarf_Die *block, int depth)
{
	die_each_child(child, block) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_lexical_block && depth < MAX_DIE_DEPTH)
			search_block(search, &child, depth + 1);
		else if (tag == DW_TAG_inlined_subroutine)
			add_inlined(search, &child);
		else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			add_call(search, &child);
	}
}

int find_callees(const struct place *caller, struct callees *callees, struct failure *why)
{
	struct search search = { caller->object, caller->object->data->arena, callees, why };
	Dwarf_Die die;

	if (!object_index(caller->object, why))
		return -1;
	if (!caller->die)
		return 0;
	if (object_die(caller->object, caller->die, &die, why))
		return -1;
	search_block(&search, &die, 0);
	return 0;
}
