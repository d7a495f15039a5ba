/* SPDX-License-Identifier: GPL-2.0 */
/* Builds formulas, and works out what is constant. A NULL operand gives NULL. */
#ifndef SONDE_DEBUGINFO_VARIABLES_FORMULA_H
#define SONDE_DEBUGINFO_VARIABLES_FORMULA_H

#include "debuginfo/variables/variable.h"

const struct formula *formula_leaf(struct arena *arena, enum formula_kind kind, int64_t number);
const struct formula *formula_load(struct arena *arena, const struct formula *address,
				   unsigned int size);
const struct formula *formula_select(struct arena *arena, const struct formula *condition,
				     const struct formula *then, const struct formula *otherwise);
const struct formula *formula_binary(struct arena *arena, enum formula_kind kind,
				     const struct formula *a, const struct formula *b);

/* The same with a constant on the right. */
const struct formula *formula_with(struct arena *arena, enum formula_kind kind,
				   const struct formula *a, int64_t b);

/* FORMULA_SHR, FORMULA_DIV, FORMULA_MOD and the comparisons as unsigned numbers have them. */
const struct formula *formula_unsigned(struct arena *arena, enum formula_kind kind,
				       const struct formula *a, const struct formula *b);

/* Widens the low bytes of a value. */
const struct formula *formula_extend(struct arena *arena, const struct formula *value,
				     unsigned int size, bool is_signed);

/* Formulas share their parts, so a short expression can stand for one too large to write out. */
bool formula_is_too_large(const struct formula *formula);

#endif
