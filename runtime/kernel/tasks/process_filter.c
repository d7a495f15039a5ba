// SPDX-License-Identifier: GPL-2.0
#include "runtime/kernel/tasks/process_filter.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/tasks/pids.h"
#include "runtime/kernel/sources/uprobes/probed_file.h"
#include "runtime/kernel/sources/source.h"

#define NOBODY (-1)

static bool do_without(struct process_filter *filter, const struct sonde_site *site)
{
	filter->process = NOBODY;
	if (!(site->flags & SONDE_SITE_OPTIONAL))
		return false;
	sonde_run_lose(armed_run, SONDE_LOST_SITES, 1);
	return true;
}

static int find_process(struct process_filter *filter, const struct sonde_site *site)
{
	pid_t id = site->param[SONDE_PARAM_PID];

	filter->process = pids_find_process(id);
	if (filter->process || do_without(filter, site))
		return 0;
	source_fail(site, "there is no process %d", id);
	return -ESRCH;
}

static int find_program(struct process_filter *filter, const struct sonde_site *site)
{
	const struct probed_file *probed = probed_file_get(site_text(site->symbol));
	int error = probed ? PTR_ERR_OR_ZERO(probed->file) : -ENOMEM;

	if (!error)
		filter->program = file_inode(probed->file);
	if (!error || !probed)
		return error;
	if (do_without(filter, site))
		return 0;
	source_fail(site, "%s %s", probed->path, probed_file_trouble(error) ?: "cannot be opened");
	return error;
}

int process_filter_init(struct process_filter *filter, const struct sonde_site *site)
{
	int error = site->param[SONDE_PARAM_PID] ? find_process(filter, site) : 0;

	return error || !site->symbol ? error : find_program(filter, site);
}

bool filter_matches_mm(const struct process_filter *filter, struct mm_struct *mm)
{
	struct task_struct *task;
	pid_t process;

	rcu_read_lock();
	task = filter->process ? compat_mm_user(mm) : NULL;
	process = task ? task->tgid : 0;
	rcu_read_unlock();
	return filter_matches(filter, process, mm_program(mm));
}
