/* SPDX-License-Identifier: GPL-2.0 */
/* What probing the kernel's code needs to know of each CPU. */
#ifndef SONDE_BPF_CPU_CODE_H
#define SONDE_BPF_CPU_CODE_H

#include "runtime/abi/types.h"

#define CPU_FUNCTION_HEAD 9
/* What a kretprobe puts in the place of a return address. */
#define CPU_RETURN_HOOK "arch_rethook_trampoline"
/* In a struct pt_regs. */
#define CPU_REGISTER_WORDS 21

/* How far into a function that starts with these bytes it would call ftrace; or -1. */
int cpu_ftrace_call(const u8 code[CPU_FUNCTION_HEAD]);
/* Where such a function at that address jumps to at once; or 0. */
u64 cpu_first_jump(const u8 code[CPU_FUNCTION_HEAD], u64 address);

/* The enum register_need of a register, by its number in DWARF. */
u32 cpu_register_need(s64 number);

#endif
