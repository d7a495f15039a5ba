/* SPDX-License-Identifier: GPL-2.0 */
/* What a CPU's ABI says of registers, calls, relocations and threads. Registers go by DWARF. */
#ifndef SONDE_DEBUGINFO_CPU_ABI_H
#define SONDE_DEBUGINFO_CPU_ABI_H

#include "lib/arena.h"
#include "lib/vec.h"
#include "machine/cpu/cpu.h"

struct data_type;
struct formula;
struct object;
struct operand;
struct variable;

/* A store to a function's frame. */
struct spill {
	int64_t offset; /* from the stack pointer at the first instruction */
	unsigned int size;
	const struct formula *value; /* as it can be had at that instruction, or NULL */
};

struct spills {
	VEC_FIELDS(struct spill);
};

struct cpu_abi {
	int pc_register, frame_register, result_register, thread_register;
	unsigned int (*stack_register)(unsigned int pointer_size);
	bool (*register_is_readable)(int64_t number);
	bool (*register_is_vector)(int64_t number);
	/* The number that a register of a 32-bit program has in 64-bit code, or -1. */
	int (*widen_register)(uint64_t number);

	/*
	 * Says where parameters are at the first instruction, and gives no pieces to what it cannot
	 * place. These must be all the parameters, in order, with their types. Those of 32-bit code
	 * are left alone, as compilers choose among several conventions there.
	 */
	void (*place_parameters)(struct arena *arena, const struct data_type *result,
				 struct variable *parameters, size_t count);
	/* The same for the result, just after the return. */
	void (*place_result)(struct arena *arena, struct variable *result);
	/* The canonical frame address at the first instruction. */
	const struct formula *(*entry_frame)(struct arena *arena, const struct object *object);
	/* Appends those with which a function of 64-bit code is sure to begin, in order. */
	void (*find_spills)(struct arena *arena, struct bytes code, struct spills *spills);

	/* Reads a marker's argument from the assembler's text. Leaves the kind alone if it cannot.
	 */
	void (*parse_operand)(struct bytes text, struct operand *operand);

	/* The bytes that a relocation fills, or 0; and whether it counts from its own address. */
	unsigned int (*relocation_size)(uint32_t type);
	bool (*relocation_is_relative)(uint32_t type);
	uint32_t ifunc_relocation;
	uint32_t thread_offset_relocation, thread_module_relocation;

	/* How far past the thread pointer the variables of this segment of a main program are. */
	int64_t (*first_thread_block)(uint64_t address, uint64_t size, uint64_t alignment);
};

const struct cpu_abi *cpu_abi(const struct cpu *cpu);

#endif
