// SPDX-License-Identifier: GPL-2.0
/* Picks the expression that holds at a place, and cuts it into pieces. */
#include "debuginfo/dwarf/location.h"

#include "debuginfo/cpu/abi.h"
#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/dwarf/dwarf_sections.h"
#include "debuginfo/dwarf/lines.h"
#include "debuginfo/object.h"
#include "debuginfo/variables/formula.h"
#include "debuginfo/variables/variable_origin.h"

#define VALUE_BITS 64
#define MAX_CONSTANT_SIZE 4096

static bool is_list(Dwarf_Attribute *location)
{
	Dwarf_Block block;

	return dwarf_formblock(location, &block) != 0;
}

bool has_location_list(Dwarf_Die *die)
{
	Dwarf_Attribute location;

	return dwarf_attr(die, DW_AT_location, &location) && is_list(&location);
}

/* gcc's pairs of view numbers, one for each entry of a list; or nothing. */
static struct bytes views_of(Dwarf_Die *die)
{
	static const char *const sections[][2] = { { ".debug_loc", ".debug_loc.dwo" },
						   { ".debug_loclists", ".debug_loclists.dwo" } };
	uint64_t offset = die_number(die, DW_AT_GNU_locviews, UINT64_MAX);
	Dwarf_Half version = 0;
	uint8_t unit_type = 0;
	struct bytes views;

	if (offset == UINT64_MAX)
		return (struct bytes){};
	dwarf_cu_info(die->cu, &version, &unit_type, NULL, NULL, NULL, NULL, NULL);
	views = debug_section(dwarf_getelf(dwarf_cu_getdwarf(die->cu)),
			      sections[version >= 5][unit_type == DW_UT_split_compile]);
	bytes_skip(&views, offset);
	return views;
}

static bool uses_frame(const struct expression *code)
{
	for (const Dwarf_Op *op = code->ops; op < code->ops + code->count; op++)
		if (op->atom == DW_OP_fbreg ||
		    (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31))
			return true;
	return false;
}

/*
 * clang starts the list of a parameter only after the call to ftrace, which changes no register.
 * For one on the stack, it counts from where the stack pointer will be after the prologue.
 */
static bool holds_before_ftrace(const struct eval_context *context, Dwarf_Die *die, uint64_t start,
				const struct expression *code)
{
	const struct cpu_kernel *kernel = context->object->cpu->kernel;

	return context->at_entry && context->object->kind != OBJECT_PROGRAM &&
	       start - context->address <= kernel->max_fentry_offset + kernel->fentry_size &&
	       dwarf_tag(die) == DW_TAG_formal_parameter && !die_is_from_gcc(die) &&
	       !uses_frame(code);
}

/*
 * Statements that need no code share an address with the next, and a variable may change between
 * them. This takes the first entry that has not ended by the context's statement.
 */
static bool pick_entry(const struct eval_context *context, Dwarf_Die *die, struct expression *found)
{
	struct bytes views = views_of(die);
	uint64_t address = context->address;
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	while ((at = dwarf_getlocations(found->attribute, at, &base, &start, &end, &found->ops,
					&found->count)) > 0) {
		bool has_views = views.size;
		uint64_t last_view;

		bytes_take_uleb128(&views);
		last_view = bytes_take_uleb128(&views);
		if ((start <= address && address < end) ||
		    (holds_before_ftrace(context, die, start, found)))
			return true;
		if (start <= address && address == end &&
		    (has_views ? context->view < last_view : context->at_entry && start == end))
			return true;
	}
	/* The walk stops at an entry that libdw cannot parse, which may be of no concern here. */
	return at < 0 && dwarf_getlocation_addr(found->attribute, address, &found->ops,
						&found->count, 1) == 1;
}

static const struct formula *frame_at(const struct eval_context *context, uint64_t address)
{
	autofree Dwarf_Frame *rules = object_frame_at(context->object, address);
	struct expression cfa = {};

	if (!rules || dwarf_frame_cfa(rules, &cfa.ops, &cfa.count))
		return NULL;
	return evaluate_dwarf(context, cfa).formula;
}

/* Splits a formula into a register and an offset, if it is no more than that. */
static bool is_register_plus(const struct formula *formula, int64_t *number, int64_t *offset)
{
	*offset = 0;
	if (formula && formula->kind == FORMULA_ADD && formula->b->kind == FORMULA_CONSTANT) {
		*offset = formula->b->number;
		formula = formula->a;
	}
	*number = formula ? formula->number : 0;
	return formula && formula->kind == FORMULA_REGISTER;
}

/* The register that serves as frame base is yet to be set. Unwind rules say what it will be. */
static const struct formula *future_base(const struct eval_context *context, Dwarf_Die *function,
					 const struct formula *base)
{
	autofree Dwarf_Addr *past_prologue = NULL;
	int64_t number, offset;

	if (base->kind != FORMULA_REGISTER ||
	    dwarf_entry_breakpoints(function, &past_prologue) < 1 ||
	    !is_register_plus(frame_at(context, *past_prologue), &number, &offset) ||
	    number != base->number)
		return NULL;
	return formula_with(context->arena, FORMULA_ADD, context->frame, -offset);
}

static const struct formula *frame_base(const struct eval_context *context, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	struct expression code = { dwarf_attr(function, DW_AT_frame_base, &attribute), NULL, 0 };
	const struct formula *base;

	if (dwarf_getlocation_addr(code.attribute, context->address, &code.ops, &code.count, 1) !=
	    1)
		return NULL;
	base = evaluate_dwarf(context, code).formula;
	if (!base || !context->at_entry || base == context->frame || is_list(&attribute))
		return base;
	return future_base(context, function, base);
}

void eval_context_init(struct eval_context *context, const struct place *place)
{
	const struct index_row *row = object_function_at(place->object, place->address);
	struct failure ignored;
	Dwarf_Die function, inlined;

	*context = (struct eval_context){ .object = place->object,
					  .arena = place->object->data->arena,
					  .address = place->address };
	if (!row || object_die(place->object, row->die, &function, &ignored))
		return;
	context->at_entry = row->kind == INDEX_FUNCTION && row->address == place->address;
	if (place->kind == PLACE_STATEMENT)
		context->view = statement_view(&function, place);
	else if (place->kind == PLACE_INLINED &&
		 !object_die(place->object, place->die, &inlined, &ignored))
		context->view = die_number(&inlined, DW_AT_GNU_entry_view, 0);
	context->frame =
		context->at_entry ?
			cpu_abi(place->object->cpu)->entry_frame(context->arena, place->object) :
			frame_at(context, place->address);
	context->frame_base = frame_base(context, &function);
}

static void add_absent(const struct eval_context *context, uint64_t bits, struct variable *variable)
{
	if (bits)
		vec_push(context->arena, &variable->pieces,
			 (struct piece){ .kind = PIECE_ABSENT, .bit_size = bits });
}

static void add_value(const struct eval_context *context, const struct formula *value,
		      uint64_t bits, struct variable *variable)
{
	vec_push(context->arena, &variable->pieces,
		 (struct piece){ PIECE_VALUE, MIN(bits, VALUE_BITS), value });
	add_absent(context, bits - MIN(bits, VALUE_BITS), variable);
}

/* Bytes past the end of the contents are zeroes. */
static void add_contents(const struct eval_context *context, struct bytes contents, uint64_t bits,
			 struct variable *variable)
{
	for (size_t at = 0; 8 * at < bits && at < MAX_CONSTANT_SIZE; at += sizeof(uint64_t)) {
		uint64_t word = bytes_number(contents, at, MIN(contents.size - at, sizeof(word)));

		add_value(context, formula_leaf(context->arena, FORMULA_CONSTANT, word),
			  MIN(bits - 8 * at, VALUE_BITS), variable);
	}
}

/* Of the memory that a frame gives, only what the caller has filled is good at the entry. */
static bool is_unfilled(const struct eval_context *context, struct expression code,
			struct piece piece)
{
	int64_t number, offset, frame_number, frame_offset;

	if (!context->at_entry || !code.count || is_list(code.attribute))
		return false;
	if (code.ops->atom != DW_OP_fbreg)
		return piece.kind == PIECE_MEMORY && code.ops->atom >= DW_OP_breg0 &&
		       code.ops->atom <= DW_OP_breg31;
	is_register_plus(context->frame, &frame_number, &frame_offset);
	return !is_register_plus(piece.formula, &number, &offset) || number != frame_number ||
	       offset < frame_offset;
}

/* Takes some bits of what an expression describes, after skipping others. */
static void add_piece(const struct eval_context *context, struct expression code, uint64_t bits,
		      uint64_t skip, struct variable *variable)
{
	struct piece piece = evaluate_dwarf(context, code);
	Dwarf_Block block;

	if (code.count == 1 && code.ops->atom == DW_OP_implicit_value && !skip &&
	    !dwarf_getlocation_implicit_value(code.attribute, code.ops, &block)) {
		add_contents(context, (struct bytes){ (char *)block.data, block.length }, bits,
			     variable);
	} else if (piece.kind == PIECE_ABSENT || is_unfilled(context, code, piece) ||
		   (skip && (piece.kind == PIECE_MEMORY || skip + bits > VALUE_BITS))) {
		add_absent(context, bits, variable);
	} else if (piece.kind == PIECE_VALUE) {
		add_value(context,
			  skip ? formula_with(context->arena, FORMULA_SHR, piece.formula, skip) :
				 piece.formula,
			  bits, variable);
	} else if (piece.formula->kind != FORMULA_ADDRESS) {
		piece.bit_size = bits;
		vec_push(context->arena, &variable->pieces, piece);
	} else if (piece.formula->number || context->object->kind == OBJECT_KERNEL) {
		put_at_address(context->object, piece.formula->number, variable);
		vec_last(&variable->pieces).bit_size = bits;
	} else {
		add_absent(context, bits, variable); /* the linker dropped it */
	}
}

static void add_pieces(const struct eval_context *context, struct expression code,
		       struct variable *variable)
{
	struct expression part = { code.attribute, code.ops, 0 };

	for (Dwarf_Op *op = code.ops; op < code.ops + code.count; op++) {
		if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece) {
			part.count++;
			continue;
		}
		if (op->atom == DW_OP_piece)
			add_piece(context, part, 8 * op->number, 0, variable);
		else
			add_piece(context, part, op->number, op->number2, variable);
		part = (struct expression){ code.attribute, op + 1, 0 };
	}
	if (part.count && part.count == code.count)
		add_piece(context, code, 8 * variable->type->size, 0, variable);
}

static void add_constant(const struct eval_context *context, Dwarf_Attribute *value,
			 struct variable *variable)
{
	uint64_t bits = 8 * variable->type->size;
	const char *text = dwarf_formstring(value);
	Dwarf_Block block;
	Dwarf_Word number;

	if (text && variable->type->kind == DATA_ARRAY)
		add_contents(context, (struct bytes){ text, strlen(text) }, bits, variable);
	else if (!dwarf_formblock(value, &block))
		add_contents(context, (struct bytes){ (char *)block.data, block.length }, bits,
			     variable);
	else if (!dwarf_formudata(value, &number))
		add_value(context, formula_leaf(context->arena, FORMULA_CONSTANT, number), bits,
			  variable);
}

/* Makes the pieces cover the variable, or drops them if none is of any use. */
static void finish_pieces(const struct eval_context *context, struct variable *variable)
{
	uint64_t bits = 0, wanted = 8 * variable->type->size;
	bool any = false;

	vec_each(piece, &variable->pieces) {
		bits += piece.bit_size;
		any |= piece.kind != PIECE_ABSENT;
	}
	if (!any)
		variable->pieces.n = 0;
	else if (bits < wanted)
		add_absent(context, wanted - bits, variable);
	else if (variable->pieces.n == 1 && variable->pieces.v->kind == PIECE_MEMORY)
		variable->pieces.v->bit_size = 0;
}

/*
 * clang says where a parameter is on the stack only once the prologue has ended. A slot in the
 * caller's frame has held it all along.
 */
static void add_stack_parameter(const struct eval_context *context, struct expression code,
				struct variable *variable)
{
	const struct index_row *row = object_function_at(context->object, context->address);
	int64_t number, offset, frame_number, frame_offset;
	autofree Dwarf_Addr *past_prologue = NULL;
	struct eval_context later = *context;
	Dwarf_Addr base, start, end;
	struct failure ignored;
	struct piece slot;
	Dwarf_Die function;

	if (object_die(context->object, row->die, &function, &ignored) ||
	    dwarf_entry_breakpoints(&function, &past_prologue) < 1 ||
	    dwarf_getlocations(code.attribute, 0, &base, &start, &end, &code.ops, &code.count) <=
		    0 ||
	    start > *past_prologue || end <= *past_prologue || code.count != 1)
		return;
	later.address = *past_prologue;
	later.at_entry = false;
	slot = evaluate_dwarf(&later, code);
	if (slot.kind != PIECE_MEMORY || !is_register_plus(slot.formula, &number, &offset) ||
	    !is_register_plus(frame_at(&later, later.address), &frame_number, &frame_offset) ||
	    code.ops->atom == DW_OP_fbreg || number != frame_number || offset < frame_offset)
		return;
	slot.formula =
		formula_with(context->arena, FORMULA_ADD, context->frame, offset - frame_offset);
	slot.bit_size = variable->type->size * 8;
	vec_push(context->arena, &variable->pieces, slot);
}

/* The first store to a parameter's slot is that of its argument. */
static const struct spill *first_spill(const struct spills *spills, int64_t offset)
{
	vec_each_ref(spill, spills)
		if (spill->offset <= offset && offset < spill->offset + spill->size)
			return spill->offset == offset && spill->value ? spill : NULL;
	return NULL;
}

static void add_spilled(const struct eval_context *context, const struct spills *spills,
			int64_t offset, struct variable *variable)
{
	const uint64_t size = MIN(variable->type->size, MAX_CONSTANT_SIZE);

	for (uint64_t at = 0, step; at < size; at += step) {
		const struct spill *spill = first_spill(spills, offset + (int64_t)at);

		step = spill ? MIN(spill->size, size - at) : 1;
		if (spill)
			add_value(context, spill->value, 8 * step, variable);
		else
			add_absent(context, 8, variable);
	}
}

void locate_spilled(const struct eval_context *context, const struct spills *spills, Dwarf_Die *die,
		    struct variable *variable)
{
	Dwarf_Attribute attribute;
	struct expression code = { .attribute = &attribute };
	const struct spill *pointer;
	int64_t number, offset;

	if (!dwarf_attr(die, DW_AT_location, &attribute) || is_list(&attribute) ||
	    dwarf_getlocation(&attribute, &code.ops, &code.count) || !code.count ||
	    code.ops->atom != DW_OP_fbreg ||
	    !is_register_plus(formula_with(context->arena, FORMULA_ADD, context->frame_base,
					   (int64_t)code.ops->number),
			      &number, &offset))
		return;
	pointer = first_spill(spills, offset);
	if (code.count == 1)
		add_spilled(context, spills, offset, variable);
	else if (code.count == 2 && code.ops[1].atom == DW_OP_deref && pointer &&
		 pointer->size == context->object->pointer_size)
		vec_push(context->arena, &variable->pieces,
			 { PIECE_MEMORY, 8 * variable->type->size, pointer->value });
	finish_pieces(context, variable);
}

void locate_variable(const struct eval_context *context, Dwarf_Die *die, struct variable *variable)
{
	Dwarf_Attribute attribute;
	struct expression code = { .attribute = &attribute };

	if (dwarf_attr_integrate(die, DW_AT_location, &attribute)) {
		if (is_list(&attribute) ? pick_entry(context, die, &code) :
					  !dwarf_getlocation(&attribute, &code.ops, &code.count))
			add_pieces(context, code, variable);
		else if (context->at_entry && context->frame && variable->is_parameter &&
			 !die_is_from_gcc(die))
			add_stack_parameter(context, code, variable);
	} else if (dwarf_attr_integrate(die, DW_AT_const_value, &attribute)) {
		add_constant(context, &attribute, variable);
	}
	finish_pieces(context, variable);
}
