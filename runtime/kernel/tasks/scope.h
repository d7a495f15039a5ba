/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes that process probes cover: the target and all that descend from it or, in a run
 * without a target, every one.
 */
#ifndef SONDE_KERNEL_TASKS_SCOPE_H
#define SONDE_KERNEL_TASKS_SCOPE_H

#include <linux/bitops.h>
#include <linux/sched.h>

/* A bit for each global process id; NULL without a target. */
extern unsigned long *scope_processes;
/* The target, if it was forked for -c; else 0. */
extern pid_t scope_command;

/* Each source that needs the scope calls both. scope_deinit() follows a failure too. */
int scope_init(void);
void scope_deinit(void);

static inline bool scope_has_task(const struct task_struct *task)
{
	return !scope_processes || test_bit(task->tgid, scope_processes);
}

/* Until the target of -c executes its command, what it does is the agent's business. */
static inline bool scope_shows_task(const struct task_struct *task)
{
	return scope_has_task(task) && !(task->pid == scope_command && task->flags & PF_FORKNOEXEC);
}

bool scope_has_mm(struct mm_struct *mm);

/* Returns the task with the lowest id from *id on, with a reference. Sets *id to 0 at the end. */
struct task_struct *next_task_from(pid_t *id);

/* From a kernel thread, which borrows the memory of each user task in the scope for its visit. */
void scope_visit(void (*visit)(struct task_struct *task));

#endif
