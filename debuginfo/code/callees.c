// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/code/callees.h"

#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/object.h"

struct search {
	struct object *object;
	struct arena *arena;
	struct callees *callees;
	struct failure *why;
};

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
		vec_push(search->arena, search->callees, { .place = place });
}

static void search_block(const struct search *search, Dwarf_Die *block, int depth)
{
	die_each_child(child, block) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_lexical_block && depth < MAX_DIE_DEPTH)
			search_block(search, &child, depth + 1);
		else if (tag == DW_TAG_inlined_subroutine)
			add_inlined(search, &child);
	}
}

/* The kernel's thunks and its hook for ftrace stand in no source. */
static void add_call(const struct search *search, const struct instruction *call)
{
	struct callee callee = { .call = *call };
	struct failure ignored;

	if (!find_function_at(search->object, call->target, &callee.place, &ignored) &&
	    callee.place.symbol->address == call->target &&
	    (!callee.place.symbol->ban || callee.place.symbol->ban == BAN_MODULE_INIT))
		vec_push(search->arena, search->callees, callee);
}

static bool is_own_code(Dwarf_Die *function, uint64_t address)
{
	Dwarf_Die inlined;

	return !function->addr ||
	       (dwarf_haspc(function, address) > 0 && !die_inlined_at(function, address, &inlined));
}

int find_callees(const struct place *caller, struct callees *callees, struct failure *why)
{
	struct search search = { caller->object, caller->object->data->arena, callees, why };
	struct instructions code = {};
	Dwarf_Die die = {};

	if (caller->die && object_die(caller->object, caller->die, &die, why))
		return -1;
	if (caller->symbol)
		decode_function(caller->object, caller->symbol, search.arena, &code);
	if (!code.n)
		return fail(why, "no file here has the code of '%s', which tells what it calls",
			    caller->function);
	if (caller->die)
		search_block(&search, &die, 0);
	vec_each_ref(at, &code)
		if (at->target && (at->flow == FLOW_CALL || !instruction_at(&code, at->target)) &&
		    is_own_code(&die, at->address))
			add_call(&search, at);
	return 0;
}
