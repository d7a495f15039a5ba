/* SPDX-License-Identifier: GPL-2.0 */
/* What walking stacks needs to know of the CPU. */
#ifndef SONDE_KERNEL_STACK_X86_64_H
#define SONDE_KERNEL_STACK_X86_64_H

#include <linux/mm_types.h>
#include <asm/unwind.h>

#include "runtime/abi/script.h"

/* Whether the frame was interrupted, as against having made a call. */
static inline bool cpu_frame_is_exact(struct unwind_state *state)
{
	return unwind_get_entry_regs(state, NULL);
}

/* Where a function found the stack pointer, given where its return leaves it. */
static inline unsigned long cpu_sp_at_entry(unsigned long sp)
{
	return sp - sizeof(long);
}

/* The stacks of 32-bit code are not unwound. */
static inline bool cpu_user_is_native(const struct sonde_ctx *c)
{
	return user_64bit_mode(c->regs && user_mode(c->regs) ? c->regs : task_pt_regs(current));
}

static inline unsigned long cpu_vdso(const struct mm_struct *mm)
{
	return (unsigned long)mm->context.vdso;
}

/* Each ABI has a vdso of its own. */
static inline u64 cpu_vdso_variant(const struct mm_struct *mm)
{
	return (unsigned long)mm->context.vdso_image;
}

#endif
