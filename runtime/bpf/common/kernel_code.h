/* SPDX-License-Identifier: GPL-2.0 */
/* Places in the kernel's code, and the calls whose returns are awaited there. */
#ifndef SONDE_BPF_COMMON_KERNEL_CODE_H
#define SONDE_BPF_COMMON_KERNEL_CODE_H

#include "runtime/bpf/common/group.h"

/* The most that a function with a trampoline may have. They are passed in registers. */
#define TRAMPOLINE_ARGUMENTS 6

#define LOOP_FLAGS (SONDE_SITE_LOOP_HEAD | SONDE_SITE_LOOPS)

/* A place has a program for each, unless it has no return sites. */
enum moment {
	AT_CALL,
	AT_RETURN,
	N_MOMENTS,
};

/* What handlers read of the registers. The arguments have the lowest bits. */
enum register_need {
	NEEDS_ARGUMENTS = (1 << TRAMPOLINE_ARGUMENTS) - 1,
	NEEDS_RESULT = 1 << 8,
	NEEDS_IP = 1 << 9,
	NEEDS_SP = 1 << 10,
	NEEDS_OTHERS = 1 << 11,
	NEEDS_VERDICT = 1 << 12, /* a packet's, which is set by way of the result */
};

/* A trampoline's context has a word for each argument, and then one for the result. */
struct trampoline_context {
	u32 needs;
	u32 n_words;
	bool is_opaque; /* the verifier lets no program load some of those, for their types */
};

struct code_place {
	const struct site_group *calls, *returns; /* either may be NULL */
	bool returns_first;			  /* in the order of rows */
	u32 flags;				  /* of both groups */
	u64 salt;				  /* for the keys of its calls */
	u64 ip; /* of the function's call to ftrace, if it is known */
	/* The rest is for trampolines. */
	struct trampoline_context contexts[N_MOMENTS];
	u32 n_arguments;
	struct argument_type {
		u8 bits;
		bool is_signed;
	} arguments[TRAMPOLINE_ARGUMENTS];
};

/* A slot in the table of unfinished calls. */
struct awaited_call {
	u64 tag;	 /* 0 in a free one */
	u64 stack;	 /* where a kprobe has found the return address */
	u64 n_displaced; /* calls that belong in this slot, and have had to take a later one */
	u64 saved[];
};

/* How many slots a call may take. So many follow the last one in which any belongs. */
#define AWAITED_WINDOW 16

#endif
