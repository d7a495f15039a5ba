/* SPDX-License-Identifier: GPL-2.0 */
/* Visits the processes that exist as a run starts, without ever getting stuck in one. */
#ifndef SONDE_KERNEL_TASKS_PROCESS_WALK_H
#define SONDE_KERNEL_TASKS_PROCESS_WALK_H

#include <linux/sched.h>

struct process_walk_ops {
	bool (*wants)(struct task_struct *process); /* under RCU */
	/* Runs in a kernel thread, which may outlast the run. The task has an mm, or had. */
	void (*visit)(struct task_struct *task, bool in_scope);
	void (*stalled)(void); /* a visit is no longer waited for */
};

int walk_processes(const struct process_walk_ops *ops);

#endif
