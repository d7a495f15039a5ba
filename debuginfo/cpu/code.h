/* SPDX-License-Identifier: GPL-2.0 */
/* What a CPU's instructions do. A pointer size tells 32-bit code from 64-bit code. */
#ifndef SONDE_DEBUGINFO_CPU_CODE_H
#define SONDE_DEBUGINFO_CPU_CODE_H

#include "lib/vec.h"
#include "machine/cpu/cpu.h"

struct addresses {
	VEC_FIELDS(uint64_t);
};

enum flow {
	FLOW_ONWARD,
	FLOW_PADDING, /* goes onward too, but may never be reached */
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_RETURN,
};

#define JUMPS_ALWAYS UINT32_MAX

struct instruction {
	uint64_t address;
	uint64_t target; /* of a direct call or jump, or 0 */
	const char *bytes;
	/* A jump is taken if bit flag_combination of this is set. 0 if flags do not decide. */
	uint32_t conditions;
	uint16_t operation; /* the same for instructions that differ only in their operands */
	uint8_t size, flow;
};

enum register_use {
	REGISTER_UNUSED,
	REGISTER_READ,
	REGISTER_WRITTEN,
};

struct cpu_code {
	const char *flag_combination; /* an expression in the script language */

	/* Returns false if the code starts with no instruction. */
	bool (*decode)(struct bytes code, uint64_t address, unsigned int pointer_size,
		       struct instruction *instruction);
	/* Whether it takes something off the stack. */
	bool (*pops)(const struct instruction *instruction);
	/* Whether it is a trap or a system call. */
	bool (*may_not_go_on)(const struct instruction *instruction);
	/* Whether this is padding of a kind that the kernel puts no uprobe on. */
	bool (*is_unprobeable_padding)(const struct instruction *instruction);
	/* What it does to one of the registers in which functions return their results. */
	enum register_use (*use_of_result)(const struct instruction *instruction,
					   unsigned int pointer_size, int number);
	/*
	 * Whether the code from first on works out where an indirect jump goes, as for a switch. If
	 * not, and the jump takes an address from an array at a fixed place, sets table to that.
	 */
	bool (*jump_is_computed)(const struct instruction *first, const struct instruction *jump,
				 unsigned int pointer_size, uint64_t *table);
	/* Whether the code has a function that takes a stack from its arguments and runs on it. */
	bool (*switches_stacks)(struct bytes code);

	/* These go by bytes alone, and so also find what only looks like a direct call or jump. */
	uint64_t (*possible_target)(struct bytes code, uint64_t address, size_t offset);
	bool (*may_jump_to)(struct bytes code, uint64_t address, uint64_t target);
	/*
	 * Appends all that may be an address that some code, itself at an address, puts in a
	 * register. Fixed code is not position-independent.
	 */
	void (*loaded_addresses)(struct bytes code, uint64_t address, bool fixed,
				 struct arena *arena, struct addresses *loaded);

	const char *system_call; /* the bytes of the instruction that makes one */

	unsigned int plt_alignment; /* every stub of a PLT starts at a multiple of this */
	/* The address of the slot that a stub jumps through, or 0 if the code starts no stub. */
	uint64_t (*plt_slot)(struct bytes code, uint64_t address);

	/* How many bytes at the start of a Go function check that its stack has room. */
	size_t (*go_stack_check)(struct bytes code);
	/* How far from the thread pointer this code of Go's finds the goroutine; 0 if unknown. */
	int32_t (*goroutine_slot)(struct bytes code);
};

const struct cpu_code *cpu_code(const struct cpu *cpu);

#endif
