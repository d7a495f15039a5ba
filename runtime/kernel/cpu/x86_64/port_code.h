/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 side of runtime/kernel/cpu/code.h. */
#ifndef SONDE_KERNEL_CPU_X86_64_PORT_CODE_H
#define SONDE_KERNEL_CPU_X86_64_PORT_CODE_H

#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/fsgsbase.h>

unsigned long cpu_interrupt_stack_end(unsigned long sp);

static __always_inline unsigned long cpu_stack_end(void)
{
	unsigned long sp = current_stack_pointer;
	unsigned long end = (unsigned long)task_stack_page(current);

	return likely(sp - end < THREAD_SIZE) ? end : cpu_interrupt_stack_end(sp);
}

static inline bool cpu_has_shadow_stack(const struct task_struct *task)
{
#ifdef CONFIG_X86_USER_SHADOW_STACK
	return task->thread.features;
#else
	return false;
#endif
}

/* The carry, parity, zero, sign and overflow flags as one number, in this order from bit 0. */
static inline unsigned int cpu_flag_combination(const struct pt_regs *regs)
{
	return (regs->flags & X86_EFLAGS_CF) | (regs->flags & X86_EFLAGS_PF) >> 1 |
	       (regs->flags & (X86_EFLAGS_ZF | X86_EFLAGS_SF)) >> 4 |
	       (regs->flags & X86_EFLAGS_OF) >> 7;
}

static inline unsigned long cpu_thread_pointer(void)
{
	return x86_fsbase_read_cpu();
}

static inline unsigned long cpu_user_word_size(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? sizeof(u64) : sizeof(u32);
}

static inline u64 cpu_hash_preserved(struct pt_regs *regs)
{
	u64 hash = regs->bx + 3 * regs->bp;

	if (!user_64bit_mode(regs))
		return hash + 9 * regs->si + 27 * regs->di;
	return hash + 9 * regs->r12 + 27 * regs->r13 + 81 * regs->r14 + 243 * regs->r15;
}

#define CPU_BREAKPOINT 0xcc

#endif
