/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Nothing in kallsyms tells a label in assembly code from a function, and a return probe on one
 * would wreck the stack. A real function calls ftrace, or has a prototype, or is exported. These
 * ban all other code, unless there is too little to go by. The BTF may be NULL.
 */
#ifndef SONDE_DEBUGINFO_KERNEL_ASSEMBLY_H
#define SONDE_DEBUGINFO_KERNEL_ASSEMBLY_H

#include "debuginfo/btf/btf.h"

/* Takes the array of the addresses of the calls to ftrace. */
void ban_assembly_in_image(struct symtab *symtab, const struct cpu *cpu, const struct btf_file *btf,
			   struct bytes calls);

/* The running kernel has freed that array. */
void ban_assembly_in_running_kernel(struct symtab *symtab, const struct btf_file *btf);
void ban_assembly_in_loaded_module(struct symtab *symtab, const struct btf_file *btf,
				   const char *module);

#endif
