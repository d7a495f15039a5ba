/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From WebAssembly to operations. The stack of values exists only here. What is on it stays
 * symbolic for as long as it can, so that constants fold, an addition becomes part of an access,
 * and a comparison part of a branch.
 */
#ifndef SONDE_BPF_COMPILER_DECODER_H
#define SONDE_BPF_COMPILER_DECODER_H

#include "runtime/bpf/compiler/ir.h"

struct value {
	struct operand operand;
	/* Unless this is 0, the value is whether the operand compares so with the other. */
	u8 test, size;
	struct operand other;
};

struct block {
	struct label *end, *head, *otherwise;
	u32 height; /* of the stack */
	/* What is known of the locals on all the ways to its end, and on that to its `else`. */
	struct operand *known, *known_before;
};

/* A function whose code is being read: the routine's own, or one that is inlined. */
struct scope {
	struct scope *outer;
	const struct wasm_function *function;
	struct bytes code;
	u32 depth;
	u32 n_locals; /* the last is the result */
	u32 first_local, first_temporary;
	struct operand *known; /* the value of each local: its variable, if nothing better */
	VEC(struct block) blocks;
};

struct decoder {
	struct compiler *compiler;
	struct arena *arena;
	struct routine *routine;
	struct scope *scope;
	VEC(struct value) stack;
	u32 next_variable;
	bool is_reachable;
};

/* values.c */
void decoder_reject(struct decoder *d);
struct operation *add_operation(struct decoder *d, enum operation_kind kind, u32 n_operands,
				const struct operand *operands);
void add_move(struct decoder *d, u32 to, struct value value);
struct label *new_label(struct decoder *d);
void place_label(struct decoder *d, struct label *label);
void add_jump(struct decoder *d, struct label *label);
/* Returns false if the branch is never taken. One that always is leaves the rest unreachable. */
bool add_branch(struct decoder *d, struct value condition, struct label *label);
u32 new_variable(struct decoder *d);
void push_operand(struct decoder *d, struct operand operand);
struct value pop_value(struct decoder *d);
/* A variable or a constant. */
struct operand settle(struct decoder *d, struct value value);
/* The same, or either with a number added. */
struct operand pop_sum(struct decoder *d);
struct value compare(struct decoder *d, u8 test, u8 size, struct value a, struct value b);
struct value negate(struct decoder *d, struct value condition);

static inline struct value value_of(struct operand operand)
{
	return (struct value){ .operand = operand };
}

static inline struct operand variable(u32 number)
{
	return (struct operand){ .variable = number };
}

static inline bool is_constant(struct value value)
{
	return !value.test && value.operand.variable == NO_VARIABLE;
}

/* arithmetic.c: these return false for an instruction of another kind. */
bool decode_arithmetic(struct decoder *d, const struct wasm_instruction *instruction);
bool decode_access(struct decoder *d, const struct wasm_instruction *instruction);

/* calls.c: these take the arguments from the stack, and leave the result there. */
void decode_call(struct decoder *d, const struct wasm_function *callee);
void decode_indirect_call(struct decoder *d, const struct wasm_type *type);
void call_library(struct decoder *d, const char *name);

/* decode.c */
struct operand decode_body(struct decoder *d, const struct wasm_function *function,
			   const struct operand *arguments);

#endif
