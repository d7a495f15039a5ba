// SPDX-License-Identifier: GPL-2.0
/* The decoder's stack, and the operations that turn what is on it into variables. */
#include "runtime/bpf/compiler/decoder.h"

void decoder_reject(struct decoder *d)
{
	compiler_fail(d->compiler, "the code of %s is not understood", d->scope->function->name);
}

static struct operation *append(struct decoder *d, enum operation_kind kind)
{
	struct routine *routine = d->routine;

	if (++d->compiler->n_operations > MAX_OPERATIONS)
		compiler_overflow(d->compiler, "instructions");
	vec_push(d->arena, &routine->operations, (struct operation){ .kind = kind, .size = 8 });
	return &vec_last(&routine->operations);
}

/* A part ends in a jump to the next. */
static void end_part(struct decoder *d)
{
	struct label *label = new_label(d);

	append(d, DO_JUMP)->label = label;
	append(d, DO_LABEL)->label = label;
}

struct operation *add_operation(struct decoder *d, enum operation_kind kind, u32 n_operands,
				const struct operand *operands)
{
	struct operation *operation;

	if (d->routine->operations.n % PART_LENGTH == PART_LENGTH - 1)
		end_part(d);
	operation = append(d, kind);
	operation->n_operands = n_operands;
	if (n_operands)
		operation->operands =
			arena_memdup(d->arena, operands, n_operands * sizeof(*operands));
	return operation;
}

struct label *new_label(struct decoder *d)
{
	return arena_new(d->arena, struct label);
}

void place_label(struct decoder *d, struct label *label)
{
	add_operation(d, DO_LABEL, 0, NULL)->label = label;
	d->is_reachable = true;
}

void add_jump(struct decoder *d, struct label *label)
{
	add_operation(d, DO_JUMP, 0, NULL)->label = label;
	d->is_reachable = false;
}

bool add_branch(struct decoder *d, struct value condition, struct label *label)
{
	struct operation *branch;

	if (!condition.test)
		condition = compare(d, BPF_JNE, 8, condition, value_of(constant(0)));
	if (is_constant(condition)) {
		if (condition.operand.number)
			add_jump(d, label);
		return condition.operand.number;
	}
	branch = add_operation(d, DO_BRANCH, 2,
			       (struct operand[]){ condition.operand, condition.other });
	branch->code = condition.test;
	branch->size = condition.size;
	branch->label = label;
	return true;
}

u32 new_variable(struct decoder *d)
{
	if (d->next_variable > MAX_VARIABLES) {
		compiler_overflow(d->compiler, "values at once");
		return MAX_VARIABLES;
	}
	d->routine->n_variables = MAX(d->routine->n_variables, d->next_variable);
	return d->next_variable++;
}

static void move_truth(struct decoder *d, u32 result, struct value condition)
{
	struct label *end = new_label(d);

	add_move(d, result, value_of(constant(1)));
	add_branch(d, condition, end);
	add_move(d, result, value_of(constant(0)));
	place_label(d, end);
}

void add_move(struct decoder *d, u32 to, struct value value)
{
	struct operand operand = value.operand;

	if (value.test) {
		operand = variable(new_variable(d));
		move_truth(d, operand.variable, value);
	}
	add_operation(d, DO_MOVE, 1, &operand)->result = to;
}

void push_operand(struct decoder *d, struct operand operand)
{
	vec_push(d->arena, &d->stack, value_of(operand));
}

struct value pop_value(struct decoder *d)
{
	if (d->stack.n > vec_last(&d->scope->blocks).height)
		return d->stack.v[--d->stack.n];
	decoder_reject(d);
	return value_of(constant(0));
}

struct operand settle(struct decoder *d, struct value value)
{
	u32 result;

	if (is_constant(value) ||
	    (!value.test && is_variable(value.operand) && !value.operand.number))
		return value.operand;
	result = new_variable(d);
	add_move(d, result, value);
	return variable(result);
}

struct operand pop_sum(struct decoder *d)
{
	struct value value = pop_value(d);

	return value.test ? settle(d, value) : value.operand;
}

/* Each comparison, with its opposite and with that of the swapped operands. */
static const struct {
	u8 opposite, swapped;
	bool is_signed, if_less, if_equal, if_greater;
} tests[16] = {
	[BPF_JEQ >> 4] = { BPF_JNE, BPF_JEQ, false, false, true, false },
	[BPF_JNE >> 4] = { BPF_JEQ, BPF_JNE, false, true, false, true },
	[BPF_JLT >> 4] = { BPF_JGE, BPF_JGT, false, true, false, false },
	[BPF_JLE >> 4] = { BPF_JGT, BPF_JGE, false, true, true, false },
	[BPF_JGT >> 4] = { BPF_JLE, BPF_JLT, false, false, false, true },
	[BPF_JGE >> 4] = { BPF_JLT, BPF_JLE, false, false, true, true },
	[BPF_JSLT >> 4] = { BPF_JSGE, BPF_JSGT, true, true, false, false },
	[BPF_JSLE >> 4] = { BPF_JSGT, BPF_JSGE, true, true, true, false },
	[BPF_JSGT >> 4] = { BPF_JSLE, BPF_JSLT, true, false, false, true },
	[BPF_JSGE >> 4] = { BPF_JSLT, BPF_JSLE, true, false, true, true },
};

u8 opposite_test(u8 test)
{
	return tests[test >> 4].opposite;
}

static bool holds(u8 test, u8 size, u64 a, u64 b)
{
	u64 sign = (u64)tests[test >> 4].is_signed << (8 * size - 1);

	if (a == b)
		return tests[test >> 4].if_equal;
	return (a ^ sign) < (b ^ sign) ? tests[test >> 4].if_less : tests[test >> 4].if_greater;
}

struct value compare(struct decoder *d, u8 test, u8 size, struct value a, struct value b)
{
	struct value result = { .test = test, .size = size };

	if (is_constant(a) && is_constant(b))
		return value_of(constant(holds(test, size, a.operand.number, b.operand.number)));
	if (is_constant(a))
		return compare(d, tests[test >> 4].swapped, size, b, a);
	if (a.test && is_constant(b) && !b.operand.number && (test == BPF_JEQ || test == BPF_JNE)) {
		if (test == BPF_JEQ)
			a.test = opposite_test(a.test);
		return a;
	}
	result.operand = settle(d, a);
	result.other = settle(d, b);
	return result;
}

struct value negate(struct decoder *d, struct value condition)
{
	return compare(d, BPF_JEQ, 8, condition, value_of(constant(0)));
}
