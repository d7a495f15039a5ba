/* SPDX-License-Identifier: GPL-2.0 */
/* Within the scope, a site may be for one process only, or for those that run one program. */
#ifndef SONDE_KERNEL_TASKS_PROCESS_FILTER_H
#define SONDE_KERNEL_TASKS_PROCESS_FILTER_H

#include <linux/fs.h>
#include <linux/mm_types.h>
#include <linux/sched.h>

#include "runtime/abi/site.h"

struct process_filter {
	pid_t process;		     /* a global id, or 0 for any */
	const struct inode *program; /* or NULL for any */
};

static inline bool site_has_filter(const struct sonde_site *site)
{
	return site->param[SONDE_PARAM_PID] || site->symbol;
}

/* Returns what arm() should. An optional site whose process or program is gone is for nobody. */
int process_filter_init(struct process_filter *filter, const struct sonde_site *site);

/* The program that an address space was made for, or NULL. It is only fit for comparing. */
static inline struct inode *mm_program(struct mm_struct *mm)
{
	struct inode *program;
	struct file *file;

	rcu_read_lock_sched_notrace();
	file = mm ? rcu_dereference_raw(mm->exe_file) : NULL;
	program = file ? file_inode(file) : NULL;
	rcu_read_unlock_sched_notrace();
	return program;
}

static inline bool filter_matches(const struct process_filter *filter, pid_t process,
				  const struct inode *program)
{
	return (!filter->process || filter->process == process) &&
	       (!filter->program || filter->program == program);
}

static inline bool filter_matches_current(const struct process_filter *filter)
{
	return filter_matches(filter, current->tgid, mm_program(current->mm));
}

bool filter_matches_mm(const struct process_filter *filter, struct mm_struct *mm);

#endif
