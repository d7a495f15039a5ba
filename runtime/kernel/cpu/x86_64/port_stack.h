/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 side of runtime/kernel/cpu/stack.h. */
#ifndef SONDE_KERNEL_CPU_X86_64_PORT_STACK_H
#define SONDE_KERNEL_CPU_X86_64_PORT_STACK_H

#include <linux/mm_types.h>
#include <asm/unwind.h>

#include "runtime/abi/script.h"
#include "runtime/kernel/sources/waiting.h"

static inline bool cpu_frame_is_exact(struct unwind_state *state)
{
	return unwind_get_entry_regs(state, NULL);
}

static inline unsigned long cpu_sp_at_entry(unsigned long sp)
{
	return sp - sizeof(long);
}

static inline bool cpu_user_is_native(const struct sonde_ctx *c)
{
	return user_64bit_mode(c->regs && user_mode(c->regs) ? c->regs :
							       task_pt_regs(stack_task()));
}

static inline unsigned long cpu_vdso(const struct mm_struct *mm)
{
	return (unsigned long)mm->context.vdso;
}

static inline u64 cpu_vdso_variant(const struct mm_struct *mm)
{
	return (unsigned long)mm->context.vdso_image;
}

#endif
