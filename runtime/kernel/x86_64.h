/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel runtime knows of the CPU. */
#ifndef SONDE_KERNEL_X86_64_H
#define SONDE_KERNEL_X86_64_H

#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

unsigned long cpu_interrupt_stack_end(unsigned long sp);

/* The lowest address of the stack in use, or 0 if that is unknown. Interrupts must be off. */
static __always_inline unsigned long cpu_stack_end(void)
{
	unsigned long sp = current_stack_pointer;
	unsigned long end = (unsigned long)task_stack_page(current);

	return likely(sp - end < THREAD_SIZE) ? end : cpu_interrupt_stack_end(sp);
}

/* Whether the CPU may check a task's return addresses against copies. */
static inline bool cpu_has_shadow_stack(const struct task_struct *task)
{
#ifdef CONFIG_X86_USER_SHADOW_STACK
	return task->thread.features;
#else
	return false;
#endif
}

/* Where the function at this address would call ftrace, or 0 if it cannot. */
unsigned long cpu_ftrace_call(unsigned long function);

/* With kCFI: whether a function has the type that a short caller checks for. It may be NULL. */
bool cpu_may_call(const void *caller, const void *function);

/* The carry, parity, zero, sign and overflow flags as one number, in this order from bit 0. */
static inline unsigned int cpu_flag_combination(const struct pt_regs *regs)
{
	return (regs->flags & X86_EFLAGS_CF) | (regs->flags & X86_EFLAGS_PF) >> 1 |
	       (regs->flags & (X86_EFLAGS_ZF | X86_EFLAGS_SF)) >> 4 |
	       (regs->flags & X86_EFLAGS_OF) >> 7;
}

#define CPU_BREAKPOINT 0xcc
#define CPU_INSTRUCTION_HEAD 5

/* Whether a program would still do the same with a uprobe on this instruction. */
bool cpu_uprobe_is_safe(const u8 code[CPU_INSTRUCTION_HEAD]);

#endif
