// SPDX-License-Identifier: GPL-2.0
#include "runtime/kernel/audience.h"
#include "runtime/kernel/compat.h"
#include "runtime/kernel/pids.h"
#include "runtime/kernel/probed_file.h"
#include "runtime/kernel/source.h"

#define NOBODY (-1)

static bool do_without(struct audience *audience, const struct sonde_site *site)
{
	audience->process = NOBODY;
	if (!(site->flags & SONDE_SITE_OPTIONAL))
		return false;
	sonde_run_lose(armed_run, SONDE_LOST_SITES, 1);
	return true;
}

static int find_process(struct audience *audience, const struct sonde_site *site)
{
	pid_t id = site->param[SONDE_PARAM_PID];

	audience->process = pids_find_process(id);
	if (audience->process || do_without(audience, site))
		return 0;
	source_fail(site, "there is no process %d", id);
	return -ESRCH;
}

static int find_program(struct audience *audience, const struct sonde_site *site)
{
	const struct probed_file *probed = probed_file_get(site_text(site->symbol));
	int error = probed ? PTR_ERR_OR_ZERO(probed->file) : -ENOMEM;

	if (!error)
		audience->program = file_inode(probed->file);
	if (!error || !probed)
		return error;
	if (do_without(audience, site))
		return 0;
	source_fail(site, "%s %s", probed->path, probed_file_trouble(error) ?: "cannot be opened");
	return error;
}

int audience_init(struct audience *audience, const struct sonde_site *site)
{
	int error = site->param[SONDE_PARAM_PID] ? find_process(audience, site) : 0;

	return error || !site->symbol ? error : find_program(audience, site);
}

bool audience_has_mm(const struct audience *audience, struct mm_struct *mm)
{
	struct task_struct *task;
	pid_t process;

	rcu_read_lock();
	task = audience->process ? compat_mm_user(mm) : NULL;
	process = task ? task->tgid : 0;
	rcu_read_unlock();
	return audience_has(audience, process, mm_program(mm));
}
