/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_KERNEL_SOURCES_WAITING_H
#define SONDE_KERNEL_SOURCES_WAITING_H

#include <linux/percpu.h>
#include <linux/sched.h>

/* Is set only while interrupts are off, for a handler of timer.waiting. */
DECLARE_PER_CPU(struct task_struct *, visited_task);

/* The task whose stacks a handler sees. Its memory is the current one. */
static __always_inline struct task_struct *stack_task(void)
{
	return this_cpu_read(visited_task) ?: current;
}

/* Returns whether the waiting threads get a last visit, after which the run stops by itself. */
bool waiting_finish(void);

#endif
