/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes that process probes cover: the target and all that descend from it or, in a run
 * without a target, every one.
 */
#ifndef SONDE_KERNEL_SCOPE_H
#define SONDE_KERNEL_SCOPE_H

#include <linux/bitops.h>
#include <linux/sched.h>

/* A bit for each global process id; NULL without a target. */
extern unsigned long *scope_processes;

/* scope_deinit() follows a failed scope_init() too. */
int scope_init(void);
void scope_deinit(void);

static inline bool scope_has_task(const struct task_struct *task)
{
	return !scope_processes || test_bit(task->tgid, scope_processes);
}

bool scope_has_mm(struct mm_struct *mm);

#endif
