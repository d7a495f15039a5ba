/* SPDX-License-Identifier: GPL-2.0 */
/* What kprobes and trampolines leave of a call in the kernel, on x86-64. */
#ifndef SONDE_BPF_INSIDE_PORT_KPROBE_H
#define SONDE_BPF_INSIDE_PORT_KPROBE_H

#include "runtime/bpf/inside/registers.h"

#define KERNEL_CS 0x10
#define BREAKPOINT_SIZE 1
#define CALL_SIZE 5

/* None of these lies in the first eight words. */
static ALWAYS_INLINE u64 *cpu_argument(struct registers *regs, u32 n)
{
	return n == 0 ? &regs->di :
	       n == 1 ? &regs->si :
	       n == 2 ? &regs->dx :
	       n == 3 ? &regs->cx :
	       n == 4 ? &regs->r8 :
			&regs->r9;
}

static ALWAYS_INLINE u64 *cpu_result(struct registers *regs)
{
	return &regs->ax;
}

static ALWAYS_INLINE void cpu_set_kernel_mode(struct registers *regs)
{
	regs->cs = KERNEL_CS;
}

/* A caller extends what is narrower to 32 bits. A trampoline may have saved no more than it is. */
static ALWAYS_INLINE u64 cpu_widen_argument(u64 word, u32 bits, bool is_signed)
{
	if (bits >= 32)
		return bits == 32 ? (u32)word : word;
	word <<= 64 - bits;
	return is_signed ? (u32)((s64)word >> (64 - bits)) : word >> (64 - bits);
}

/* A kprobe has the address after its breakpoint, whether or not it has used one. */
static ALWAYS_INLINE u64 cpu_kprobe_address(const struct registers *regs)
{
	return regs->ip - BREAKPOINT_SIZE;
}

/* What the stack pointer was at the start of a call that has returned. */
static ALWAYS_INLINE u64 cpu_sp_at_call(const struct registers *regs)
{
	return regs->sp - sizeof(u64);
}

/*
 * The same under a trampoline, whose frame pointer is in the frame of the program. Above that lies
 * the way back into the function, unless the trampoline has been jumped to.
 */
static inline u64 cpu_sp_under_trampoline(u64 program_frame, u64 ftrace_call)
{
	u64 sp = peek(program_frame, sizeof(u64)) + sizeof(u64);

	return peek(sp, sizeof(u64)) == ftrace_call + CALL_SIZE ? sp + sizeof(u64) : sp;
}

static inline void cpu_set_returned(struct registers *regs, u64 sp_at_call)
{
	regs->ip = peek(sp_at_call, sizeof(u64));
	regs->sp = sp_at_call + sizeof(u64);
}

#endif
