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

/* Every stub of a PLT starts at a multiple of this. */
extern const unsigned int cpu_plt_alignment;
extern const uint32_t cpu_ifunc_relocation;

/* The address of the slot that a stub jumps through, or 0 if the code starts no stub. */
uint64_t cpu_plt_slot(struct bytes code, uint64_t address);

/* How many bytes at the start of a Go function check that its stack has room. */
size_t cpu_go_stack_check(struct bytes code);

/* The bytes that a relocation of this type fills with an absolute value, or 0. */
unsigned int cpu_relocation_size(uint32_t type);

#endif
