// SPDX-License-Identifier: GPL-2.0
/* The primitives that tell who is running. */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "runtime/kernel/hit.h"
#include "runtime/kernel/pids.h"

static struct pid_namespace *console_ns;

void pids_init(void)
{
	console_ns = get_pid_ns(task_active_pid_ns(current));
}

void pids_deinit(void)
{
	put_pid_ns(console_ns);
}

pid_t pids_find_process(pid_t id)
{
	struct task_struct *task;
	pid_t global;

	rcu_read_lock();
	task = pid_task(find_pid_ns(id, console_ns), PIDTYPE_PID);
	global = task ? task->tgid : 0;
	rcu_read_unlock();
	return global;
}

/* pid is NULL in the last moments of a task. */
static pid_t translate(struct pid *pid, pid_t global)
{
	if (likely(!console_ns->level))
		return global;
	return pid_nr_ns(pid, console_ns) ?: -global;
}

s64 sonde_p_pid(struct sonde_ctx *c)
{
	struct task_struct *task = hit_task(c);

	return translate(task_tgid(task), task->tgid);
}

s64 sonde_p_tid(struct sonde_ctx *c)
{
	struct task_struct *task = hit_task(c);

	return translate(task_pid(task), task->pid);
}

s64 sonde_p_ppid(struct sonde_ctx *c)
{
	struct task_struct *task = hit_task(c);
	pid_t id = 0;

	rcu_read_lock_sched_notrace();
	if (pid_alive(task)) {
		struct task_struct *parent = rcu_dereference_raw(task->real_parent);

		id = translate(task_tgid(parent), parent->tgid);
	}
	rcu_read_unlock_sched_notrace();
	return id;
}

/* Only its real ones are safe to read while a task runs elsewhere. */
static const struct cred *credentials(const struct sonde_ctx *c)
{
	struct task_struct *task = hit_task(c);

	return task == current ? current_cred() : rcu_dereference_raw(task->real_cred);
}

s64 sonde_p_uid(struct sonde_ctx *c)
{
	return __kuid_val(credentials(c)->uid);
}

s64 sonde_p_euid(struct sonde_ctx *c)
{
	return __kuid_val(credentials(c)->euid);
}

s64 sonde_p_gid(struct sonde_ctx *c)
{
	return __kgid_val(credentials(c)->gid);
}

s64 sonde_p_egid(struct sonde_ctx *c)
{
	return __kgid_val(credentials(c)->egid);
}

void sonde_p_execname(struct sonde_ctx *c, char *out)
{
	sonde_string_copy(c, out, hit_task(c)->comm);
}
