/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tasks are the kernel's addresses of them. A script sees process ids as its console does. Where
 * that runs in a pid namespace, a task outside it has the negative of its global id.
 */
#ifndef SONDE_BPF_INSIDE_TASKS_H
#define SONDE_BPF_INSIDE_TASKS_H

#include "runtime/bpf/inside/hit.h"

#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_FORKNOEXEC 0x40
#define PF_KTHREAD 0x200000

/* Of the task that a hit is about. */
#define HIT_FIELD(c, member) \
	(is_current(c) ? CURRENT(member) : FIELD(context_of(c)->task, task_struct, member))

s64 process_id_of(u64 task);
/* The task with an id that scripts see, or 0. */
u64 find_task(s64 id);
/* Returns the task with a global id, or 0, and moves on to the next id that could be in use. */
u64 take_task(u64 *id);
/* The inode of the program that an address space was made for, or 0. */
u64 program_of(u64 mm);

static inline bool filter_matches(const struct process_filter *filter, u64 task, u64 program)
{
	return (!filter->process || filter->process == process_id_of(task)) &&
	       (!filter->program || filter->program == program);
}

/*
 * The scope is the target and all that descend from it or, in a run without a target, every
 * process. Until the target of -c executes its command, it is in the scope but is not shown.
 */
bool scope_has_process(u32 global_id);
bool scope_shows_task(u64 task);
bool scope_shows_current(void);

#endif
