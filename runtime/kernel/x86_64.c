// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>
#include <asm/unwind.h>

#include "runtime/kernel/x86_64.h"

static DEFINE_PER_CPU(unsigned long, irq_stack_end);

/*
 * Only the unwinder tells a module where the interrupt and exception stacks are. Asking it is slow,
 * so the answer is kept for the one that is busy.
 */
unsigned long cpu_interrupt_stack_end(unsigned long sp)
{
	unsigned long end = __this_cpu_read(irq_stack_end);
	struct unwind_state state;

	if (sp - end < IRQ_STACK_SIZE)
		return end;
	unwind_start(&state, current, NULL, (unsigned long *)sp);
	if (!on_stack(&state.stack_info, (void *)sp, 1))
		return 0;
	end = (unsigned long)state.stack_info.begin;
	if (state.stack_info.type == STACK_TYPE_IRQ)
		__this_cpu_write(irq_stack_end, end);
	return end;
}
