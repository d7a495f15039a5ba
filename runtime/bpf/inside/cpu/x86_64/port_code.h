/* SPDX-License-Identifier: GPL-2.0 */
/* What the hits at instructions need to know of x86-64. */
#ifndef SONDE_BPF_INSIDE_PORT_CODE_H
#define SONDE_BPF_INSIDE_PORT_CODE_H

#include "runtime/bpf/inside/registers.h"

/* The carry, parity, zero, sign and overflow flags as one number, in this order from bit 0. */
static inline u32 cpu_flag_combination(const struct registers *regs)
{
	return (regs->flags & 1) | (regs->flags >> 1 & 2) | (regs->flags >> 4 & 12) |
	       (regs->flags >> 7 & 16);
}

/* Whether the jump at a guard is about to be taken. */
static inline bool cpu_takes_jump(const struct sonde_site *guard, const struct registers *regs)
{
	return guard->param[SONDE_PARAM_CONDITIONS] >> cpu_flag_combination(regs) & 1;
}

static inline u64 cpu_thread_pointer(void)
{
	return CURRENT(thread.fsbase);
}

static inline u64 cpu_user_word_size(const struct registers *regs)
{
	return (u16)regs->cs == USER_CS ? sizeof(u64) : sizeof(u32);
}

/* Of the registers that a function must leave as it found them. */
static inline u64 cpu_hash_preserved(const struct registers *regs)
{
	u64 rest = cpu_user_word_size(regs) == sizeof(u32) ?
			   regs->si + 3 * regs->di :
			   regs->r12 + 3 * regs->r13 + 9 * regs->r14 + 27 * regs->r15;

	return regs->bx + 3 * regs->bp + 9 * rest;
}

#endif
