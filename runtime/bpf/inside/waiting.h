/* SPDX-License-Identifier: GPL-2.0 */
/* A handler of timer.waiting sees the stacks of a task that is not running. */
#ifndef SONDE_BPF_INSIDE_WAITING_H
#define SONDE_BPF_INSIDE_WAITING_H

#include "runtime/bpf/common/waiting.h"
#include "runtime/bpf/inside/kernel.h"

#define ROUND ((struct round *)SETTING(round))

u64 find_visited_task(void);

/* That task, or 0 in any other handler. */
static ALWAYS_INLINE u64 visited_task(void)
{
	return ROUND ? find_visited_task() : 0;
}

/* Of the task whose stacks a handler sees. */
#define STACK_TASK (visited_task() ?: bpf_current_task())
#define STACK_FIELD(member) \
	(visited_task() ? FIELD(ROUND->visited, task_struct, member) : CURRENT(member))

/* These two are for a visited task. The second gives the kernel's address of them. */
bool read_visited_memory(void *to, u64 from, u64 size);
u64 visited_user_registers(void);

#endif
