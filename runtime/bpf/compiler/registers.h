/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Registers are a cache of the variables' homes, and of the pointers that have been made of them.
 * Nothing is cached where a function can be resumed.
 */
#ifndef SONDE_BPF_COMPILER_REGISTERS_H
#define SONDE_BPF_COMPILER_REGISTERS_H

#include "runtime/bpf/compiler/assembly.h"

#define N_CACHED 8

struct register_cache {
	struct cached {
		u32 variable;
		bool is_pointer;
		bool is_dirty; /* the home is out of date */
		u32 used_at;
	} regs[N_CACHED];
};

struct allocator {
	struct assembly *a;
	struct register_cache cache;
	u32 clock;
	u32 pinned;   /* a bit for each register that the current operation needs */
	u32 reserved; /* the same for the current loop */
	s32 memory;   /* the offset of FRAME_MEMORY */
};

static inline s32 home_of(u32 variable)
{
	return (s32)(sizeof(struct frame) + (variable - 1) * sizeof(u64));
}

/* All that return a register also pin it. */
u8 take_register(struct allocator *r);
/* Takes that one, and keeps its value elsewhere. */
void vacate_register(struct allocator *r, u8 reg);
void copy_operand(struct allocator *r, u8 to, struct operand operand);
u8 read_operand(struct allocator *r, struct operand operand);
/* The same in a register that may be overwritten. */
u8 consume_operand(struct allocator *r, struct operand operand);
/* Returns a pointer, and what is to be added to it. */
u8 point_at(struct allocator *r, struct operand address, s32 *offset);

/* Forgets the operands that have had their last use, then has reg stand for the result. */
void finish_operation(struct allocator *r, const struct operation *operation, u8 reg);
/* Does a move without an instruction, if that is of a cached value that has its last use. */
bool rename_variable(struct allocator *r, const struct operation *move);
void keep_live(struct register_cache *cache, const u64 *live);

/* Puts operands in the registers from first on, for a call, and saves what has to outlast that. */
void pass_arguments(struct allocator *r, const struct operation *call, u8 first, u32 count);
void forget_call_clobbered(struct allocator *r);

/* helpers.c: leaves the result in r0. */
void lower_helper(struct allocator *r, const struct operation *call);

/* Writes what takes the registers from their state to another. Only live values count. */
void conform(struct allocator *r, const struct register_cache *wanted, const u64 *live);

#endif
