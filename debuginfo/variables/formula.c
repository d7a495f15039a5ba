// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/variables/formula.h"

#define MAX_FORMULA_NODES 500

static const struct formula *keep(struct arena *arena, struct formula formula)
{
	return arena_memdup(arena, &formula, sizeof(formula));
}

const struct formula *formula_leaf(struct arena *arena, enum formula_kind kind, int64_t number)
{
	return keep(arena, (struct formula){ .kind = kind, .number = number });
}

const struct formula *formula_load(struct arena *arena, const struct formula *address,
				   unsigned int size)
{
	if (!address || !size || size > sizeof(uint64_t))
		return NULL;
	return keep(arena, (struct formula){ .kind = FORMULA_LOAD, .number = size, .a = address });
}

const struct formula *formula_select(struct arena *arena, const struct formula *condition,
				     const struct formula *then, const struct formula *otherwise)
{
	if (!condition || !then || !otherwise)
		return NULL;
	if (condition->kind == FORMULA_CONSTANT)
		return condition->number ? then : otherwise;
	return keep(arena, (struct formula){ FORMULA_SELECT, 0, condition, then, otherwise });
}

/* Returns false for the operators that are left to the handler. */
static bool fold(enum formula_kind kind, uint64_t a, uint64_t b, int64_t *result)
{
	switch (kind) {
	case FORMULA_ADD:
		*result = a + b;
		return true;
	case FORMULA_SUB:
		*result = a - b;
		return true;
	case FORMULA_XOR:
		*result = a ^ b;
		return true;
	case FORMULA_LT:
		*result = (int64_t)a < (int64_t)b;
		return true;
	case FORMULA_SHL:
		*result = a << b % 64;
		return b < 64;
	case FORMULA_SHR:
		*result = (int64_t)a >> b % 64;
		return b < 64;
	default:
		return false;
	}
}

const struct formula *formula_binary(struct arena *arena, enum formula_kind kind,
				     const struct formula *a, const struct formula *b)
{
	int64_t result;

	if (!a || !b)
		return NULL;
	if (b->kind == FORMULA_CONSTANT) {
		if (a->kind == FORMULA_CONSTANT && fold(kind, a->number, b->number, &result))
			return formula_leaf(arena, FORMULA_CONSTANT, result);
		if (kind == FORMULA_ADD && !b->number)
			return a;
		if (kind == FORMULA_ADD && a->kind == kind && a->b->kind == FORMULA_CONSTANT)
			return formula_binary(arena, kind, a->a,
					      formula_binary(arena, kind, a->b, b));
	}
	return keep(arena, (struct formula){ .kind = kind, .a = a, .b = b });
}

const struct formula *formula_with(struct arena *arena, enum formula_kind kind,
				   const struct formula *a, int64_t b)
{
	return formula_binary(arena, kind, a, formula_leaf(arena, FORMULA_CONSTANT, b));
}

static const struct formula *shift_in_zeroes(struct arena *arena, const struct formula *a,
					     const struct formula *count)
{
	const struct formula *sign = formula_leaf(arena, FORMULA_CONSTANT, INT64_MIN);
	const struct formula *copies = formula_with(
		arena, FORMULA_SHL, formula_binary(arena, FORMULA_SHR, sign, count), 1);

	return formula_binary(arena, FORMULA_AND, formula_binary(arena, FORMULA_SHR, a, count),
			      formula_with(arena, FORMULA_XOR, copies, -1));
}

static const struct formula *rest_of(struct arena *arena, const struct formula *a,
				     const struct formula *b, const struct formula *quotient)
{
	return formula_binary(arena, FORMULA_SUB, a,
			      formula_binary(arena, FORMULA_MUL, quotient, b));
}

/* Half of the dividend is not negative, and twice its quotient is at most one too small. */
static const struct formula *divide_unsigned(struct arena *arena, const struct formula *a,
					     const struct formula *b)
{
	const struct formula *half =
		shift_in_zeroes(arena, a, formula_leaf(arena, FORMULA_CONSTANT, 1));
	const struct formula *rough = formula_select(
		arena, formula_with(arena, FORMULA_LT, b, 0),
		formula_leaf(arena, FORMULA_CONSTANT, 0),
		formula_with(arena, FORMULA_SHL, formula_binary(arena, FORMULA_DIV, half, b), 1));

	return formula_binary(arena, FORMULA_ADD, rough,
			      formula_unsigned(arena, FORMULA_LE, b, rest_of(arena, a, b, rough)));
}

const struct formula *formula_unsigned(struct arena *arena, enum formula_kind kind,
				       const struct formula *a, const struct formula *b)
{
	switch (kind) {
	case FORMULA_SHR:
		return shift_in_zeroes(arena, a, b);
	case FORMULA_DIV:
		return divide_unsigned(arena, a, b);
	case FORMULA_MOD:
		return rest_of(arena, a, b, divide_unsigned(arena, a, b));
	case FORMULA_LT:
	case FORMULA_LE:
		return formula_binary(arena, kind, formula_with(arena, FORMULA_XOR, a, INT64_MIN),
				      formula_with(arena, FORMULA_XOR, b, INT64_MIN));
	default:
		return formula_binary(arena, kind, a, b);
	}
}

const struct formula *formula_extend(struct arena *arena, const struct formula *value,
				     unsigned int size, bool is_signed)
{
	unsigned int spare = 64 - 8 * size;

	if (!size || size >= sizeof(uint64_t))
		return value;
	if (!is_signed)
		return formula_with(arena, FORMULA_AND, value, UINT64_MAX >> spare);
	return formula_with(arena, FORMULA_SHR, formula_with(arena, FORMULA_SHL, value, spare),
			    spare);
}

static bool fits(const struct formula *formula, int *room)
{
	return !formula || (--*room >= 0 && fits(formula->a, room) && fits(formula->b, room) &&
			    fits(formula->c, room));
}

bool formula_is_too_large(const struct formula *formula)
{
	int room = MAX_FORMULA_NODES;

	return !fits(formula, &room);
}
