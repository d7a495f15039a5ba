// SPDX-License-Identifier: GPL-2.0
/* Runs DWARF's stack machine on formulas. NULL stands for a value that cannot be had. */
#include "debuginfo/cpu/abi.h"
#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/location.h"
#include "debuginfo/variables/formula.h"

#define STACK_SIZE 32
#define MAX_STEPS 1000 /* over all branches */
#define BRANCH_SIZE 3

struct operand {
	const struct formula *value;
	uint8_t size; /* 0 for the generic type */
	bool is_unsigned;
};

struct evaluator {
	const struct eval_context *context;
	struct arena *arena;
	struct expression code;
	int *steps_left;
	struct operand stack[STACK_SIZE];
	unsigned int depth;
	bool broken;
};

static const struct binary_op {
	uint8_t atom;
	uint8_t kind;
	bool swapped, always_unsigned;
} binary_ops[] = {
	{ DW_OP_plus, FORMULA_ADD, false, false }, { DW_OP_minus, FORMULA_SUB, false, false },
	{ DW_OP_mul, FORMULA_MUL, false, false },  { DW_OP_div, FORMULA_DIV, false, false },
	{ DW_OP_mod, FORMULA_MOD, false, false },  { DW_OP_and, FORMULA_AND, false, false },
	{ DW_OP_or, FORMULA_OR, false, false },	   { DW_OP_xor, FORMULA_XOR, false, false },
	{ DW_OP_shl, FORMULA_SHL, false, false },  { DW_OP_shr, FORMULA_SHR, false, true },
	{ DW_OP_shra, FORMULA_SHR, false, false }, { DW_OP_eq, FORMULA_EQ, false, false },
	{ DW_OP_ne, FORMULA_NE, false, false },	   { DW_OP_lt, FORMULA_LT, false, false },
	{ DW_OP_le, FORMULA_LE, false, false },	   { DW_OP_gt, FORMULA_LT, true, false },
	{ DW_OP_ge, FORMULA_LE, true, false },
};

static void push_operand(struct evaluator *eval, struct operand operand)
{
	if (eval->depth == STACK_SIZE)
		eval->broken = true;
	else
		eval->stack[eval->depth++] = operand;
}

static void push(struct evaluator *eval, const struct formula *value)
{
	push_operand(eval, (struct operand){ .value = value });
}

static void push_as(struct evaluator *eval, const struct formula *value, struct operand type)
{
	type.value = formula_extend(eval->arena, value, type.size, !type.is_unsigned);
	push_operand(eval, type);
}

static struct operand peek(struct evaluator *eval, uint64_t below)
{
	if (below < eval->depth)
		return eval->stack[eval->depth - 1 - below];
	eval->broken = true;
	return (struct operand){};
}

static struct operand pop(struct evaluator *eval)
{
	struct operand top = peek(eval, 0);

	eval->depth -= eval->depth > 0;
	return top;
}

/* Moves the top of the stack below some others. */
static void sink(struct evaluator *eval, unsigned int below)
{
	struct operand top = peek(eval, 0), *to;

	peek(eval, below);
	if (eval->broken)
		return;
	to = &eval->stack[eval->depth - 1 - below];
	memmove(to + 1, to, below * sizeof(*to));
	*to = top;
}

static const struct formula *constant(const struct evaluator *eval, int64_t number)
{
	return formula_leaf(eval->arena, FORMULA_CONSTANT, number);
}

static const struct formula *register_plus(const struct evaluator *eval, uint64_t number,
					   int64_t offset)
{
	const struct object *object = eval->context->object;
	const struct cpu_abi *abi = cpu_abi(object->cpu);
	int64_t own = object_is_narrow(object) ? abi->widen_register(number) : (int64_t)number;

	if (!abi->register_is_readable(own))
		return NULL;
	return formula_with(eval->arena, FORMULA_ADD,
			    formula_leaf(eval->arena, FORMULA_REGISTER, own), offset);
}

/* The register that an operation names as a location, or NULL. */
static const struct formula *named_register(const struct evaluator *eval, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return register_plus(eval, op->atom - DW_OP_reg0, 0);
	return op->atom == DW_OP_regx ? register_plus(eval, op->number, 0) : NULL;
}

/* Pushes a value of the base type that an operation names, if that is an integer. */
static void push_typed(struct evaluator *eval, const Dwarf_Op *op, const struct formula *value)
{
	uint64_t encoding, size;
	Dwarf_Die type;

	if (dwarf_getlocation_die(eval->code.attribute, op, &type)) {
		push(eval, NULL);
		return;
	}
	encoding = die_number(&type, DW_AT_encoding, 0);
	size = die_number(&type, DW_AT_byte_size, 0);
	if (size > sizeof(uint64_t) || !size || encoding < DW_ATE_signed ||
	    encoding > DW_ATE_unsigned_char)
		value = NULL;
	push_as(eval, value,
		(struct operand){ .size = size, .is_unsigned = encoding >= DW_ATE_unsigned });
}

static const struct formula *typed_constant(const struct evaluator *eval, const Dwarf_Op *op)
{
	Dwarf_Attribute value;
	Dwarf_Block block;

	if (dwarf_getlocation_attr(eval->code.attribute, op, &value) ||
	    dwarf_formblock(&value, &block) || block.length > sizeof(uint64_t))
		return NULL;
	return constant(eval, bytes_number((struct bytes){ (char *)block.data, block.length }, 0,
					   block.length));
}

static const struct formula *indexed(const struct evaluator *eval, const Dwarf_Op *op,
				     enum formula_kind kind)
{
	Dwarf_Attribute entry;
	Dwarf_Addr number;

	if (dwarf_getlocation_attr(eval->code.attribute, op, &entry) ||
	    (kind == FORMULA_ADDRESS ? dwarf_formaddr : dwarf_formudata)(&entry, &number))
		return NULL;
	return formula_leaf(eval->arena, kind, number);
}

/* What a register held at the function's entry is known only there. */
static const struct formula *entry_value(const struct evaluator *eval, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!eval->context->at_entry || dwarf_getlocation_attr(eval->code.attribute, op, &inner) ||
	    dwarf_getlocation(&inner, &ops, &count) || count != 1)
		return NULL;
	return named_register(eval, ops);
}

static const struct formula *thread_local(struct evaluator *eval)
{
	const struct formula *offset = pop(eval).value;

	if (!offset || (offset->kind != FORMULA_CONSTANT && offset->kind != FORMULA_ADDRESS))
		return NULL;
	return formula_leaf(eval->arena, FORMULA_THREAD, offset->number);
}

static bool heeds_upper_bits(const struct binary_op *op)
{
	return op->kind == FORMULA_DIV || op->kind == FORMULA_MOD || op->kind >= FORMULA_SHR;
}

/* The generic type is a signed integer of the size of an address. */
static bool have_same_type(const struct evaluator *eval, struct operand a, struct operand b)
{
	const unsigned int generic = eval->context->object->pointer_size;

	return (a.size ?: generic) == (b.size ?: generic) && a.is_unsigned == b.is_unsigned;
}

/* DWARF forbids operands of two types. Where clang mixes them, the result is often wrong. */
static void run_binary(struct evaluator *eval, const struct binary_op *op)
{
	struct operand b = pop(eval), a = pop(eval);
	bool is_unsigned = op->always_unsigned || (a.is_unsigned && op->atom != DW_OP_shra) ||
			   (op->atom == DW_OP_mod && !a.size);
	const struct formula *left;

	eval->broken |= !have_same_type(eval, a, b);
	if (!a.size && object_is_narrow(eval->context->object) && heeds_upper_bits(op)) {
		a.value = formula_extend(eval->arena, a.value, sizeof(uint32_t), !is_unsigned);
		b.value = formula_extend(eval->arena, b.value, sizeof(uint32_t), !is_unsigned);
	}
	left = op->swapped ? b.value : a.value;
	if (op->kind == FORMULA_SHR)
		left = formula_extend(eval->arena, left, a.size, !is_unsigned);
	push_as(eval,
		(is_unsigned ? formula_unsigned : formula_binary)(eval->arena, op->kind, left,
								  op->swapped ? a.value : b.value),
		op->kind >= FORMULA_EQ ? (struct operand){} : a);
}

static void run_unary(struct evaluator *eval, const Dwarf_Op *op)
{
	struct arena *arena = eval->arena;
	struct operand a = pop(eval);
	const struct formula *value =
		formula_binary(arena, FORMULA_SUB, constant(eval, 0), a.value);

	if (op->atom == DW_OP_abs)
		value = formula_select(arena, formula_with(arena, FORMULA_LT, a.value, 0), value,
				       a.value);
	else if (op->atom == DW_OP_not)
		value = formula_with(arena, FORMULA_XOR, a.value, -1);
	else if (op->atom == DW_OP_plus_uconst)
		value = formula_with(arena, FORMULA_ADD, a.value, op->number);
	push_as(eval, value, a);
}

/* The operations that push a value of the generic type. Returns false for the others. */
static bool compute(struct evaluator *eval, const Dwarf_Op *op, const struct formula **value)
{
	struct arena *arena = eval->arena;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = constant(eval, op->atom - DW_OP_lit0);
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*value = constant(eval, op->number);
		return true;
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		*value = indexed(eval, op, FORMULA_CONSTANT);
		return true;
	case DW_OP_addr:
		*value = formula_leaf(arena, FORMULA_ADDRESS, op->number);
		return true;
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		*value = indexed(eval, op, FORMULA_ADDRESS);
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		*value = register_plus(eval, op->atom - DW_OP_breg0, op->number);
		return true;
	case DW_OP_bregx:
		*value = register_plus(eval, op->number, op->number2);
		return true;
	case DW_OP_fbreg:
		*value = formula_with(arena, FORMULA_ADD, eval->context->frame_base, op->number);
		return true;
	case DW_OP_call_frame_cfa:
		*value = eval->context->frame;
		return true;
	case DW_OP_deref:
		*value = formula_load(arena, pop(eval).value, eval->context->object->pointer_size);
		return true;
	case DW_OP_deref_size:
		*value = formula_load(arena, pop(eval).value, op->number);
		return true;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		*value = entry_value(eval, op);
		return true;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		*value = thread_local(eval);
		return true;
	default:
		return false;
	}
}

static void step(struct evaluator *eval, const Dwarf_Op *op)
{
	const struct formula *value;

	switch (op->atom) {
	case DW_OP_nop:
		return;
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		push_operand(eval, peek(eval, op->atom == DW_OP_pick ? op->number :
								       op->atom == DW_OP_over));
		return;
	case DW_OP_drop:
		pop(eval);
		return;
	case DW_OP_swap:
	case DW_OP_rot:
		sink(eval, op->atom == DW_OP_swap ? 1 : 2);
		return;
	case DW_OP_abs:
	case DW_OP_neg:
	case DW_OP_not:
	case DW_OP_plus_uconst:
		run_unary(eval, op);
		return;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		value = pop(eval).value;
		if (op->number)
			push_typed(eval, op, value);
		else
			push(eval, value);
		return;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		push_typed(eval, op, register_plus(eval, op->number, 0));
		return;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		push_typed(eval, op, formula_load(eval->arena, pop(eval).value, op->number));
		return;
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		push_typed(eval, op, typed_constant(eval, op));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(binary_ops); i++) {
		if (binary_ops[i].atom == op->atom) {
			run_binary(eval, &binary_ops[i]);
			return;
		}
	}
	/* What is left, such as a pointer to a value that is in no memory, has no formula. */
	if (compute(eval, op, &value))
		push(eval, value);
	else
		eval->broken = true;
}

/* The index of the operation that a branch leads to. */
static size_t destination(const struct evaluator *eval, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + BRANCH_SIZE + (int16_t)branch->number;
	size_t i = 0;

	while (i < eval->code.count && eval->code.ops[i].offset < offset)
		i++;
	return i;
}

/* Each branch runs to the end, on a copy of the evaluator. */
static const struct formula *run(struct evaluator eval, size_t at)
{
	while (at < eval.code.count && !eval.broken) {
		const Dwarf_Op *op = &eval.code.ops[at++];

		if (--*eval.steps_left < 0)
			return NULL;
		if (op->atom == DW_OP_bra) {
			const struct formula *condition = pop(&eval).value;

			return formula_select(eval.arena, condition,
					      run(eval, destination(&eval, op)), run(eval, at));
		}
		if (op->atom == DW_OP_skip)
			at = destination(&eval, op);
		else
			step(&eval, op);
	}
	return eval.broken ? NULL : pop(&eval).value;
}

struct piece evaluate_dwarf(const struct eval_context *context, struct expression expression)
{
	int steps_left = MAX_STEPS;
	struct evaluator eval = { .context = context,
				  .arena = context->arena,
				  .code = expression,
				  .steps_left = &steps_left };
	struct piece piece = { .kind = PIECE_VALUE };

	if (expression.count == 1)
		piece.formula = named_register(&eval, expression.ops);
	if (piece.formula)
		return piece;
	if (expression.count && expression.ops[expression.count - 1].atom == DW_OP_stack_value)
		eval.code.count--;
	else
		piece.kind = PIECE_MEMORY;
	piece.formula = run(eval, 0);
	if (!piece.formula || formula_is_too_large(piece.formula))
		return (struct piece){ .kind = PIECE_ABSENT };
	return piece;
}
