// SPDX-License-Identifier: GPL-2.0
/*
 * A function is decoded from end to end, since no branch leads to the cases of a switch, to a
 * catch, or to where Go recovers. Its extent comes from its symbol, or else from its unwind rules.
 */
#include "debuginfo/code/exits.h"

#include <dwarf.h>
#include <inttypes.h>

#include "debuginfo/code/code.h"
#include "debuginfo/cpu/abi.h"
#include "debuginfo/cpu/code.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/object.h"
#include "debuginfo/program/program.h"

#define MAX_BODIES 256
#define MAX_EXTENTS 1024

struct extent {
	uint64_t start, end;
	bool is_shared; /* another function's, which this one jumps into */
};

struct exit_search {
	struct object *object;
	const struct cpu_code *cpu;
	struct body *body;
	struct arena scratch;
	VEC(struct extent) extents;
	struct instructions code; /* of the extent at hand */
	bool is_go;
};

enum height {
	HEIGHT_UNKNOWN,
	HEIGHT_OF_ENTRY, /* the stack pointer is at the return address */
	HEIGHT_BELOW,
};

static bool find_extent(struct object *object, uint64_t address, struct extent *extent)
{
	const struct symtab_entry *symbol = symtab_at(object_symtab(object), address);

	if (!symbol || !symtab_is_code(symbol) || address - symbol->address >= symbol->size)
		return program_function_at(object, address, &extent->start, &extent->end);
	extent->start = symbol->address;
	extent->end = symbol->address + symbol->size;
	return true;
}

static bool is_inside(const struct exit_search *search, uint64_t address)
{
	vec_each(extent, &search->extents)
		if (address >= extent.start && address < extent.end)
			return true;
	return false;
}

static enum height height_at(const struct exit_search *search, uint64_t address)
{
	autofree Dwarf_Frame *frame =
		search->is_go ? NULL : object_frame_at(search->object, address);
	const unsigned int pointer_size = search->object->pointer_size;
	Dwarf_Op *rule;
	size_t length;

	if (!frame || dwarf_frame_cfa(frame, &rule, &length) || !length)
		return HEIGHT_UNKNOWN;
	if (length == 1 && rule->atom == DW_OP_bregx && rule->number2 == pointer_size &&
	    rule->number == cpu_abi(search->object->cpu)->stack_register(pointer_size))
		return HEIGHT_OF_ENTRY;
	return HEIGHT_BELOW;
}

static struct exit *add_exit(struct exit_search *search, enum exit_kind kind,
			     const struct instruction *at)
{
	struct body *body = search->body;

	body->is_opaque |= kind != EXIT_RETURN && !at->conditions;
	vec_push(search->object->data->arena, &body->exits,
		 { kind, at->conditions, at->address, at->target, NULL });
	return &vec_last(&body->exits);
}

static void follow_direct_jump(struct exit_search *search, const struct instruction *jump,
			       bool from_shared)
{
	struct object *object = search->object;
	struct extent other = { .is_shared = true };

	if (jump->target == search->body->entry) {
		add_exit(search, from_shared ? EXIT_TAIL : EXIT_LOOP, jump);
	} else if (is_inside(search, jump->target)) {
		return;
	} else if (search->cpu->plt_slot(elf_file_at(object->data->file, jump->target),
					 jump->target) ||
		   !find_extent(object, jump->target, &other)) {
		search->body->is_opaque |= height_at(search, jump->address) != HEIGHT_OF_ENTRY;
		add_exit(search, EXIT_LEAP, jump)->callee = program_stub_name(object, jump->target);
	} else if (other.start == jump->target &&
		   height_at(search, jump->address) != HEIGHT_BELOW) {
		add_exit(search, EXIT_TAIL, jump);
	} else {
		vec_push(&search->scratch, &search->extents, other);
	}
}

static bool is_switch(const struct exit_search *search, const struct instruction *jump)
{
	const unsigned int pointer_size = search->object->pointer_size;
	uint64_t table = 0, first;
	struct bytes rows;

	if (search->cpu->jump_is_computed(search->code.v, jump, pointer_size, &table))
		return true;
	rows = elf_file_at(search->object->data->file, table);
	first = bytes_number(rows, 0, pointer_size);
	return table && first != search->body->entry && is_inside(search, first);
}

/* Some compilers leave their epilogues out of the unwind rules. */
static void follow_indirect_jump(struct exit_search *search, const struct instruction *jump)
{
	enum height height;

	if (search->is_go || is_switch(search, jump))
		return;
	height = height_at(search, jump->address);
	if (height == HEIGHT_OF_ENTRY)
		add_exit(search, EXIT_LEAP, jump)->callee = program_slot_name(
			search->object,
			search->cpu->plt_slot((struct bytes){ jump->bytes, jump->size },
					      jump->address));
	else if (height == HEIGHT_UNKNOWN || (jump > search->code.v && search->cpu->pops(jump - 1)))
		search->body->is_opaque = true;
}

/* A retpoline calls into itself, and returns from there to wherever it likes. */
static bool calls_into_itself(const struct instruction *call, const struct extent *extent)
{
	return call->target > extent->start && call->target < extent->end &&
	       call->target != call->address + call->size;
}

/* Assembly may run on into the next function. A compiler ends so only after what cannot return. */
static void follow_fall(struct exit_search *search, const struct extent *extent)
{
	const struct instruction *last = &vec_last(&search->code);
	uint64_t next = skip_padding(search->object, extent->end);
	struct instruction fall;
	struct extent other;

	while (last > search->code.v && last->flow == FLOW_PADDING)
		last--;
	if (!falls_through(last) || last->flow == FLOW_CALL || search->cpu->may_not_go_on(last) ||
	    is_inside(search, next) || !find_extent(search->object, next, &other) ||
	    other.start != next || height_at(search, last->address) == HEIGHT_BELOW)
		return;
	fall = *last;
	fall.target = next;
	fall.conditions = last->flow == FLOW_JUMP ? ~last->conditions : JUMPS_ALWAYS;
	add_exit(search, EXIT_TAIL, &fall);
}

static void search_extent(struct exit_search *search, struct extent extent)
{
	struct bytes code = elf_file_at(search->object->data->file, extent.start);

	code.size = MIN(code.size, extent.end - extent.start);
	search->code.n = 0;
	if (!decode_code(search->object, code, extent.start, &search->scratch, &search->code)) {
		search->body->is_opaque = true;
		return;
	}
	vec_each_ref(at, &search->code) {
		if (at->flow == FLOW_RETURN)
			add_exit(search, EXIT_RETURN, at);
		else if (at->flow == FLOW_CALL)
			search->body->is_opaque |= calls_into_itself(at, &extent);
		else if (at->flow == FLOW_JUMP && at->target)
			follow_direct_jump(search, at, extent.is_shared);
		else if (at->flow == FLOW_JUMP)
			follow_indirect_jump(search, at);
	}
	follow_fall(search, &extent);
}

/* Those of its namesakes are among them. */
static void add_parts(struct exit_search *search, const struct symtab_entry *symbol,
		      const char *suffix)
{
	struct catalog_range parts = parts_named(search->object, symbol, suffix);

	while ((symbol = catalog_next(&parts)))
		vec_push(&search->scratch, &search->extents,
			 { symbol->address, symbol->address + symbol->size, false });
}

static void add_own_extents(struct exit_search *search, struct extent own)
{
	const struct symtab_entry *symbol = symtab_at(object_symtab(search->object), own.start);

	vec_push(&search->scratch, &search->extents, own);
	if (!symbol || symbol->address != own.start)
		return;
	search->body->entry += repeated_start(search->object, symbol);
	if (search->is_go)
		return;
	add_parts(search, symbol, ".cold");
	add_parts(search, symbol, ".__part.");
	add_parts(search, symbol, ".eh");
}

static const struct body *body_at(struct object *object, uint64_t address)
{
	struct object_data *data = object->data;
	struct exit_search search = { .object = object, .cpu = cpu_code(object->cpu) };
	struct extent own = {};
	autofree char *key = NULL;

	if (!find_extent(object, address, &own))
		return NULL;
	key = xasprintf("%" PRIx64, own.start);
	search.body = table_get(&data->bodies, key);
	if (search.body)
		return search.body;
	search.body = arena_new(data->arena, struct body);
	search.body->entry = own.start;
	search.is_go = goroutine_slot(object, address);
	add_own_extents(&search, own);
	vec_each(extent, &search.extents) {
		search.body->is_opaque |= extent_index == MAX_EXTENTS;
		if (!search.body->is_opaque && extent.start < extent.end)
			search_extent(&search, extent);
	}
	arena_deinit(&search.scratch);
	table_set(data->arena, &data->bodies, arena_strdup(data->arena, key), search.body);
	return search.body;
}

static bool has_body(const struct bodies *bodies, const struct body *wanted)
{
	vec_each(body, bodies)
		if (body == wanted)
			return true;
	return false;
}

bool find_bodies(const struct place *entry, struct arena *arena, struct bodies *bodies)
{
	const struct body *own = body_at(entry->object, entry->address);

	if (!own || own->is_opaque || own->entry != entry->address)
		return false;
	vec_push(arena, bodies, own);
	vec_each(body, bodies) {
		vec_each_ref(exit, &body->exits) {
			const struct body *callee = exit->kind == EXIT_TAIL ?
							    body_at(entry->object, exit->target) :
							    NULL;

			if (!callee || has_body(bodies, callee))
				continue;
			if (!callee->is_opaque)
				vec_push(arena, bodies, callee);
			else if (height_at(&(struct exit_search){ .object = entry->object },
					   exit->address) == HEIGHT_OF_ENTRY)
				exit->kind = EXIT_LEAP;
			else
				return false;
			if (bodies->n > MAX_BODIES)
				return false;
		}
	}
	return true;
}

bool program_switches_stacks(struct object *program)
{
	struct object_data *data = program->data;

	if (!data->switches_stacks)
		data->switches_stacks =
			cpu_code(program->cpu)
					->switches_stacks(elf_file_contents(data->file, ".text")) ?
				1 :
				-1;
	return data->switches_stacks > 0;
}

int32_t goroutine_slot(struct object *program, uint64_t address)
{
	struct object_data *data = program->data;
	const struct symtab_entry *start, *end;

	if (program->is_go && !data->go_end) {
		start = symtab_find(object_symtab(program), "runtime.text");
		end = symtab_find(object_symtab(program), "runtime.etext");
		data->go_start = start ? start->address : 0;
		data->go_end = end ? end->address : 1;
		data->goroutine_slot =
			cpu_code(program->cpu)
				->goroutine_slot(elf_file_at(data->file, data->go_start));
	}
	return address >= data->go_start && address < data->go_end ? data->goroutine_slot : 0;
}
