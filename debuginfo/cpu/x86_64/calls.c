// SPDX-License-Identifier: GPL-2.0
/* The calling convention of the System V ABI for x86-64. */
#include "debuginfo/cpu/x86_64/parts.h"
#include "debuginfo/types/type_origin.h"
#include "debuginfo/variables/formula.h"
#include "debuginfo/variables/variable.h"

#define WORD_SIZE 8ULL
#define WORD_BITS 64ULL
#define MAX_WORDS 2 /* of a value that travels in registers */
#define VECTOR_SIZE 16

static const uint8_t argument_registers[] = { RDI, RSI, RDX, RCX, R8, R9 };
static const uint8_t result_registers[] = { RAX, RDX };
#define FLOAT_ARGUMENTS 8

/* Where two meet in one word, the later wins. */
enum word_class {
	WORD_EMPTY,
	WORD_FLOAT,
	WORD_INTEGER
};

/* Likewise within one value. */
enum transport {
	IN_REGISTERS,
	IN_X87, /* on the stack as an argument */
	IN_MEMORY,
	BY_REFERENCE,
	IN_DOUBT,
};

struct passing {
	enum transport transport;
	enum word_class words[MAX_WORDS];
};

struct call {
	struct arena *arena;
	const uint8_t *integers;
	unsigned int integers_left, floats_used;
	uint64_t stack_used;
};

static uint64_t alignment_of(const struct data_type *type, int depth)
{
	uint64_t alignment = MAX(data_type_plain(type)->origin->alignment, 1);

	if (depth > MAX_TYPE_DEPTH)
		return alignment;
	if (type->kind == DATA_ARRAY && !type->origin->is_vector)
		return alignment_of(data_type_target(type), depth + 1);
	if (type->kind != DATA_STRUCT && type->kind != DATA_UNION)
		return data_type_plain(type)->origin->alignment ?: MAX(type->size, 1);
	vec_each_ref(member, data_type_members(type)) {
		uint64_t own = alignment_of(member->type, depth + 1);

		/* Only a packed struct has a member out of line. */
		if (!member->bit_size && (member->bit_offset / 8 % own || type->size % own))
			return 1;
		alignment = MAX(alignment, own);
	}
	return alignment;
}

static void demand(struct passing *passing, enum transport transport)
{
	passing->transport = MAX(passing->transport, transport);
}

static void mark(struct passing *passing, uint64_t bit, uint64_t bits, enum word_class class)
{
	for (uint64_t i = bit / WORD_BITS; i < MAX_WORDS && i * WORD_BITS < bit + bits; i++)
		passing->words[i] = MAX(passing->words[i], class);
}

static void classify_scalar(struct passing *passing, const struct data_type *type, uint64_t bit)
{
	const char *name = data_type_spelling(data_type_plain(type));

	if (bit / 8 % alignment_of(type, 0))
		demand(passing, IN_MEMORY);
	else if (type->kind != DATA_FLOAT && !type->origin->is_vector)
		mark(passing, bit, 8 * type->size, WORD_INTEGER);
	else if (streq(name, "long double"))
		demand(passing, IN_X87);
	else if (alignment_of(type, 0) > WORD_SIZE)
		demand(passing, IN_DOUBT);
	else
		mark(passing, bit, 8 * type->size, WORD_FLOAT);
}

static void classify_at(struct passing *passing, const struct data_type *type, uint64_t bit,
			int depth)
{
	const struct data_type *element = data_type_target(type);

	if (type->incomplete || depth > MAX_TYPE_DEPTH) {
		demand(passing, IN_DOUBT);
	} else if (type->kind == DATA_ARRAY && !type->origin->is_vector) {
		for (uint64_t i = 0; i < MIN(type->count, MAX_WORDS * WORD_SIZE); i++)
			classify_at(passing, element, bit + 8 * i * element->size, depth + 1);
	} else if (type->kind != DATA_STRUCT && type->kind != DATA_UNION) {
		classify_scalar(passing, type, bit);
	} else if (type->kind == DATA_UNION && !data_type_members(type)->n) {
		/* gcc describes a transparent union of pointers so. */
		mark(passing, bit, type->size == WORD_SIZE ? WORD_BITS : 0, WORD_INTEGER);
	} else {
		vec_each_ref(member, data_type_members(type))
			if (member->bit_size)
				mark(passing, bit + member->bit_offset, member->bit_size,
				     WORD_INTEGER);
			else
				classify_at(passing, member->type, bit + member->bit_offset,
					    depth + 1);
	}
}

static struct passing classify(const struct data_type *type)
{
	struct passing passing = {};

	if (type->origin->is_nontrivial && type->origin->is_nontrivial(data_type_plain(type)))
		passing.transport = BY_REFERENCE;
	else if (type->size <= MAX_WORDS * WORD_SIZE)
		classify_at(&passing, type, 0, 0);
	else if (type->kind == DATA_FLOAT)
		passing.transport = IN_X87;
	else /* A wide vector is in a register or not, as the compiler's options have it. */
		passing.transport = alignment_of(type, 0) > VECTOR_SIZE ? IN_DOUBT : IN_MEMORY;
	return passing;
}

static bool has_room(const struct call *call, const struct passing *passing)
{
	unsigned int counts[WORD_INTEGER + 1] = {};

	for (size_t i = 0; i < MAX_WORDS; i++)
		counts[passing->words[i]]++;
	return counts[WORD_INTEGER] <= call->integers_left &&
	       counts[WORD_FLOAT] <= FLOAT_ARGUMENTS - call->floats_used;
}

static const struct formula *take_register(struct call *call, enum word_class class)
{
	if (class == WORD_EMPTY)
		return formula_leaf(call->arena, FORMULA_CONSTANT, 0);
	if (class == WORD_FLOAT)
		return formula_leaf(call->arena, FORMULA_REGISTER, XMM0 + call->floats_used++);
	call->integers_left--;
	return formula_leaf(call->arena, FORMULA_REGISTER, *call->integers++);
}

static const struct formula *above_stack_pointer(struct arena *arena, uint64_t offset)
{
	return formula_with(arena, FORMULA_ADD, formula_leaf(arena, FORMULA_REGISTER, RSP), offset);
}

static const struct formula *take_stack(struct call *call, uint64_t size, uint64_t alignment)
{
	uint64_t offset = ROUND_UP(call->stack_used, MAX(alignment, WORD_SIZE));

	call->stack_used = offset + size;
	return above_stack_pointer(call->arena, WORD_SIZE + offset);
}

static const struct formula *take_pointer(struct call *call)
{
	if (call->integers_left)
		return take_register(call, WORD_INTEGER);
	return formula_load(call->arena, take_stack(call, WORD_SIZE, WORD_SIZE), WORD_SIZE);
}

static void put_in_registers(struct call *call, const struct passing *passing,
			     struct variable *variable)
{
	uint64_t bits = 8 * variable->type->size;

	for (size_t i = 0; i < MAX_WORDS && i * WORD_BITS < bits; i++)
		vec_push(call->arena, &variable->pieces,
			 (struct piece){ PIECE_VALUE, MIN(bits - i * WORD_BITS, WORD_BITS),
					 take_register(call, passing->words[i]) });
}

static void put_in_memory(struct call *call, const struct formula *address,
			  struct variable *variable)
{
	vec_push(call->arena, &variable->pieces, (struct piece){ PIECE_MEMORY, 0, address });
}

void x86_64_place_parameters(struct arena *arena, const struct data_type *result,
			     struct variable *parameters, size_t count)
{
	struct call call = { arena, argument_registers, ARRAY_SIZE(argument_registers), 0, 0 };
	struct passing passing = classify(result);

	if (object_is_narrow(result->object))
		return;
	if (passing.transport == IN_MEMORY || passing.transport == BY_REFERENCE)
		take_pointer(&call);
	for (size_t i = 0; i < count && passing.transport != IN_DOUBT; i++) {
		struct variable *parameter = &parameters[i];
		const struct data_type *type = parameter->type;

		passing = classify(type);
		/* gcc and clang disagree on an __int128 that finds no two registers. */
		if (type->kind == DATA_INTEGER && type->size > WORD_SIZE &&
		    !has_room(&call, &passing))
			passing.transport = IN_DOUBT;
		if (passing.transport == BY_REFERENCE)
			put_in_memory(&call, take_pointer(&call), parameter);
		else if (passing.transport == IN_REGISTERS && has_room(&call, &passing))
			put_in_registers(&call, &passing, parameter);
		else if (passing.transport != IN_DOUBT)
			put_in_memory(&call, take_stack(&call, type->size, alignment_of(type, 0)),
				      parameter);
	}
}

/* Floating-point results are on the x87's stack, and where a struct is depends on options. */
static void place_narrow_result(struct call *call, struct variable *result)
{
	const struct data_type *type = result->type;

	if (type->kind == DATA_FLOAT || type->kind > DATA_POINTER || type->size > WORD_SIZE)
		return;
	for (uint64_t done = 0; done < 8 * type->size; done += WORD_BITS / 2)
		vec_push(call->arena, &result->pieces,
			 (struct piece){ PIECE_VALUE, MIN(8 * type->size, WORD_BITS / 2),
					 take_register(call, WORD_INTEGER) });
}

void x86_64_place_result(struct arena *arena, struct variable *result)
{
	struct call call = { arena, result_registers, ARRAY_SIZE(result_registers), 0, 0 };
	struct passing passing = classify(result->type);

	if (object_is_narrow(result->type->object))
		place_narrow_result(&call, result);
	else if (passing.transport == IN_REGISTERS)
		put_in_registers(&call, &passing, result);
	else if (passing.transport == IN_MEMORY || passing.transport == BY_REFERENCE)
		put_in_memory(&call, take_pointer(&call), result);
}

const struct formula *x86_64_entry_frame(struct arena *arena, const struct object *object)
{
	return above_stack_pointer(arena, object->pointer_size);
}
