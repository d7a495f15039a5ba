/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions between WebAssembly and BPF: lists of operations on variables. Each variable has 64
 * bits, and a home in its function's frame. A 32-bit value has zeroes above it.
 */
#ifndef SONDE_BPF_COMPILER_IR_H
#define SONDE_BPF_COMPILER_IR_H

#include "runtime/bpf/compiler/compiler.h"

/* A longer function is cut into parts, since a jump has only 16 bits. */
#define PART_LENGTH 1024
#define MAX_VARIABLES 3000
#define MAX_OPERATIONS 400000

/* Variables count from 1, the parameters first. These stand in place of one. */
#define NO_VARIABLE 0U
#define FRAME_MEMORY (~0U) /* the address of the locals that have one */
#define FRAME_START (~1U)

/* The sum of both. Only a move and an address may have a number beside a variable. */
struct operand {
	u32 variable;
	bool is_last; /* use of the variable's value */
	s64 number;
};

enum operation_kind {
	DO_MOVE,
	DO_ALU,
	DO_LOAD,
	DO_STORE,  /* an address, and a value */
	DO_ATOMIC, /* the same, then what a comparison expects */
	DO_BRANCH,
	DO_JUMP,
	DO_LABEL,
	DO_CALL,
	DO_HELPER,
	DO_RETURN,
};

struct helper {
	enum helper_kind {
		HELPER_OF_KERNEL,
		/* These are our own. runtime/bpf/inside/kernel.h describes them. */
		HELPER_TASK_FIELD,
		HELPER_USER_REGISTERS,
		HELPER_USER_REGISTER,
		HELPER_THIS_CPU,
		HELPER_PER_CPU,
		HELPER_PER_CPU_OFFSET,
		HELPER_KERNEL_ADDRESS,
		HELPER_YIELD,
	} kind;
	u32 id;
	const char *arguments; /* a letter for each; see runtime/bpf/inside/kernel.h */
};

struct operation {
	enum operation_kind kind;
	u8 code;	/* as in BPF: of the arithmetic, the atomic or the comparison */
	u8 size;	/* in bytes */
	bool is_driven; /* a call that the driver makes */
	bool is_dead;
	u32 result; /* NO_VARIABLE once it is known to be of no use */
	u32 n_operands;
	struct operand *operands;
	union {
		struct label *label;
		struct routine *callee;
		const struct helper *helper;
	};
	u64 *live; /* after a branch that is not taken */
};

struct label {
	u32 position, last_jump; /* among the operations */
	bool is_resumed;	 /* the driver may go on here */
	u32 turns;		 /* that its loop takes before it is suspended */
	u64 *live;
	/* For lower.c. */
	u32 start, again;
	struct edge *edges; /* the jumps that wait for the label to choose its registers */
};

/* A function, as one program has it. */
struct routine {
	const struct wasm_function *source;
	const struct helper *helper; /* in place of operations, for one that needs the driver */
	VEC(struct operation) operations;
	u32 n_variables, memory_size;
	u64 *live; /* at its start */
	/* From plan_calls(). */
	enum {
		UNSEEN,
		BEING_PLANNED,
		PLANNED
	} state;
	u32 depth;
	bool is_resumable, is_driven;
	bool recurses; /* it calls one of its callers, or one of its callees does */
	u32 stack_size;
	u32 first_part;
	u32 start; /* the label of its first part, which those of the others follow */
};

struct compiler {
	struct arena *arena;
	const struct linkage *linkage;
	const struct entry *entry;
	struct bpf_code *code;
	struct failure *why;
	bool has_failed;
	struct table known;		/* routines, by the addresses of their sources */
	VEC(struct routine *) routines; /* each after its callees, so the entry's comes last */
	struct routine *root;
	u32 n_operations, n_parts;
	struct wasm_function *dispatcher; /* holds all handlers, where there are many */
};

static inline struct operand constant(s64 number)
{
	return (struct operand){ .number = number };
}

static inline bool is_variable(struct operand operand)
{
	return operand.variable != NO_VARIABLE && operand.variable < FRAME_START;
}

static inline u32 count_parts(const struct routine *routine)
{
	return routine->helper ? 1 : (routine->operations.n + PART_LENGTH - 1) / PART_LENGTH;
}

static inline bool is_live(const u64 *set, u32 variable)
{
	return set[variable / 64] >> variable % 64 & 1;
}

/* plan.c. Only the first failure is kept. */
void compiler_fail(struct compiler *compiler, const char *format, ...) __printf(2, 3);
void compiler_overflow(struct compiler *compiler, const char *what);
struct routine *routine_of(struct compiler *compiler, const struct wasm_function *source);
/* Decodes all that the root can reach, and chooses how each call is made. */
void plan_calls(struct compiler *compiler);

/* values.c: 0 for what is no comparison. */
u8 opposite_test(u8 test);

/* decode.c */
void decode_routine(struct compiler *compiler, struct routine *routine);

/* liveness.c: also finds the loops, and the operations that can be left out. */
void analyze_routine(struct arena *arena, struct routine *routine);

#endif
