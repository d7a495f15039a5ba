/* SPDX-License-Identifier: GPL-2.0 */
/* What this folder needs to know about the CPU. */
#ifndef SONDE_DEBUGINFO_CPU_H
#define SONDE_DEBUGINFO_CPU_H

#include "debuginfo/bytes.h"
#include "lib/vec.h"

struct addresses {
	VEC_FIELDS(uint64_t);
};

extern const char cpu_name[];
extern const uint16_t cpu_elf_machine;
extern const unsigned int cpu_pointer_size;
/* The machine of the 32-bit programs that it runs too. */
extern const uint16_t cpu_narrow_elf_machine;
/* The number that a register of such a program has in 64-bit code, or -1. */
int cpu_widen_register(uint64_t number);

/* The DWARF number of the thread pointer, and the relocations that lead to a thread's variables. */
extern const int cpu_thread_register;
extern const uint32_t cpu_thread_offset_relocation, cpu_thread_module_relocation;

/* How far past the thread pointer the variables are that this segment of a main program has. */
int64_t cpu_first_thread_block(uint64_t address, uint64_t size, uint64_t alignment);

/* Where the dynamic linker looks last. Ends in NULL. */
extern const char *const cpu_library_folders[];
/* Where Debian and its kin keep what others keep in /usr/lib64. */
extern const char cpu_multiarch_folder[];

/* How far past a kernel function's start its call to ftrace may be, and how long that is. */
extern const unsigned int cpu_max_fentry_offset, cpu_fentry_size;

/*
 * Globs for kernel code that is copied and run elsewhere, and for code that a CPU runs before it
 * has its trap handlers. Each list ends in NULL.
 */
extern const char *const cpu_copied_kernel_code[], *const cpu_early_kernel_code[];
/* The same for the trampolines that the kernel rewrites, not all of which it marks. */
extern const char *const cpu_kernel_thunks[];

/* The compressed vmlinux within a bootable image, or nothing if this is no such image. */
struct bytes cpu_boot_payload(struct bytes image);

/*
 * Appends all that may be an address that some code, itself at an address, puts in a register.
 * Fixed code is not position-independent.
 */
void cpu_loaded_addresses(struct bytes code, uint64_t address, bool fixed, struct arena *arena,
			  struct addresses *loaded);

/* By their numbers in DWARF. */
extern const int cpu_pc_register, cpu_result_register;
bool cpu_register_is_readable(int64_t number);

/* Every stub of a PLT starts at a multiple of this. */
extern const unsigned int cpu_plt_alignment;
extern const uint32_t cpu_ifunc_relocation;

/* The address of the slot that a stub jumps through, or 0 if the code starts no stub. */
uint64_t cpu_plt_slot(struct bytes code, uint64_t address);

/* How many bytes at the start of a Go function check that its stack has room. */
size_t cpu_go_stack_check(struct bytes code);

/* The bytes that a relocation of this type fills, or 0; and whether it counts from its place. */
unsigned int cpu_relocation_size(uint32_t type);
bool cpu_relocation_is_relative(uint32_t type);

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
	/* A jump is taken if bit cpu_flag_combination of this is set. 0 if flags do not decide. */
	uint32_t conditions;
	uint16_t operation; /* the same for instructions that differ only in their operands */
	uint8_t size, flow;
};

/* An expression in the script language. */
extern const char cpu_flag_combination[];

/* Returns false if the code starts with no instruction. */
bool cpu_decode(struct bytes code, uint64_t address, unsigned int pointer_size,
		struct instruction *instruction);

/* Whether this is padding of a kind that the kernel puts no uprobe on. */
bool cpu_is_unprobeable_padding(const struct instruction *instruction);

/* These go by bytes alone, and so also find what only looks like a direct call or jump. */
uint64_t cpu_possible_target(struct bytes code, uint64_t address, size_t offset);
bool cpu_may_jump_to(struct bytes code, uint64_t address, uint64_t target);

enum register_use {
	REGISTER_UNUSED,
	REGISTER_READ,
	REGISTER_WRITTEN,
};

/* What an instruction does to one of the registers in which functions return their results. */
enum register_use cpu_use_of_result(const struct instruction *instruction,
				    unsigned int pointer_size, int number);

#endif
