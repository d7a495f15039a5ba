// SPDX-License-Identifier: GPL-2.0
/* The primitives that tell who is running. */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "runtime/core/host.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/tasks/pids.h"
#include "runtime/kernel/sources/source.h"

static struct pid_namespace *console_ns, *target_pid_ns;
static struct user_namespace *target_user_ns;
static pid_t agent_pid;
static uid_t agent_uid;

void pids_init(void)
{
	console_ns = get_pid_ns(task_active_pid_ns(current));
	target_pid_ns = get_pid_ns(console_ns);
	target_user_ns = get_user_ns(current_user_ns());
	agent_pid = task_tgid_vnr(current);
	agent_uid = __kuid_val(current_uid());
}

void pids_deinit(void)
{
	put_user_ns(target_user_ns);
	put_pid_ns(target_pid_ns);
	put_pid_ns(console_ns);
}

int pids_target_namespaces(pid_t id)
{
	struct pid_namespace *pid_ns = NULL;
	struct user_namespace *user_ns;
	struct task_struct *task;
	struct pid *pid;

	rcu_read_lock();
	pid = find_pid_ns(id, console_ns);
	task = pid_task(pid, PIDTYPE_PID);
	if (task) {
		pid_ns = get_pid_ns(ns_of_pid(pid));
		user_ns = get_user_ns(__task_cred(task)->user_ns);
	}
	rcu_read_unlock();
	if (!pid_ns) {
		source_fail(NULL, "--target-namespaces: there is no process %u", id);
		return -ESRCH;
	}
	put_pid_ns(xchg(&target_pid_ns, pid_ns));
	put_user_ns(xchg(&target_user_ns, user_ns));
	return 0;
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
	const char *name = hit_task(c)->comm;

	if (unlikely(c->string_size < TASK_COMM_LEN)) {
		sonde_string_copy(c, out, name);
		return;
	}
	memcpy(out, name, TASK_COMM_LEN);
	out[TASK_COMM_LEN - 1] = '\0';
}

void sonde_p_pexecname(struct sonde_ctx *c, char *out)
{
	struct task_struct *task = hit_task(c);

	out[0] = '\0';
	rcu_read_lock_sched_notrace();
	if (pid_alive(task))
		sonde_string_copy(c, out, rcu_dereference_raw(task->real_parent)->comm);
	rcu_read_unlock_sched_notrace();
}

/* A thread runs on for a moment after its release, and may have outlasted its leader by then. */
static struct task_struct *leader_of(struct task_struct *task)
{
	struct pid *pid = READ_ONCE(task->signal->pids[PIDTYPE_TGID]);

	if (likely(pid_alive(task)))
		return READ_ONCE(task->group_leader);
	if (!pid)
		return NULL;
	return hlist_entry_safe(rcu_dereference_raw(hlist_first_rcu(&pid->tasks[PIDTYPE_TGID])),
				struct task_struct, pid_links[PIDTYPE_TGID]);
}

void sonde_p_sample_process(struct sonde_ctx *c, char *out)
{
	struct task_struct *leader;

	rcu_read_lock_sched_notrace();
	leader = leader_of(hit_task(c));
	sonde_string_copy(c, out, leader ? leader->comm : "");
	rcu_read_unlock_sched_notrace();
}

static pid_t shared_id(const struct task_struct *task, enum pid_type type)
{
	struct pid *pid;
	pid_t id;

	rcu_read_lock_sched_notrace();
	pid = READ_ONCE(task->signal->pids[type]);
	id = translate(pid, pid_nr(pid));
	rcu_read_unlock_sched_notrace();
	return id;
}

s64 sonde_p_pgrp(struct sonde_ctx *c)
{
	return shared_id(hit_task(c), PIDTYPE_PGID);
}

s64 sonde_p_sid(struct sonde_ctx *c)
{
	return shared_id(hit_task(c), PIDTYPE_SID);
}

s64 sonde_p_agent_pid(struct sonde_ctx *c)
{
	return agent_pid;
}

s64 sonde_p_agent_uid(struct sonde_ctx *c)
{
	return agent_uid;
}

s64 sonde_p_is_nested(struct sonde_ctx *c)
{
	return console_ns->level != 0;
}

/* The task is not held: scripts reach it through safe reads alone. */
static unsigned long find_task(u64 id, struct pid_namespace *namespace)
{
	struct task_struct *task;

	if (id > PID_MAX_LIMIT || !namespace)
		return 0;
	rcu_read_lock();
	task = pid_task(find_pid_ns(id, namespace), PIDTYPE_PID);
	rcu_read_unlock();
	return (unsigned long)task;
}

s64 sonde_p_find_task(struct sonde_ctx *c, s64 id)
{
	if (id < 0 && console_ns->level)
		return find_task(-(u64)id, &init_pid_ns);
	return find_task(id, console_ns);
}

s64 sonde_p_find_local_task(struct sonde_ctx *c, s64 id)
{
	return find_task(id, task_active_pid_ns(current));
}

s64 sonde_p_console_pid_ns(struct sonde_ctx *c)
{
	return (unsigned long)console_ns;
}

s64 sonde_p_target_pid_ns(struct sonde_ctx *c)
{
	return (unsigned long)target_pid_ns;
}

s64 sonde_p_target_user_ns(struct sonde_ctx *c)
{
	return (unsigned long)target_user_ns;
}

/* Only the current memory can be read. A child that is being forked has a copy of it. */
static bool has_current_memory(const struct task_struct *task)
{
	return task->mm == current->mm ||
	       (task->flags & PF_FORKNOEXEC && rcu_access_pointer(task->real_parent) == current);
}

struct host_range host_process_strings(struct sonde_ctx *c, enum host_strings which)
{
	const struct mm_struct *mm = current->mm;

	if (!mm || (current->flags & PF_KTHREAD) || !has_current_memory(hit_task(c)))
		return (struct host_range){};
	if (which == HOST_ARGUMENTS)
		return (struct host_range){ READ_ONCE(mm->arg_start), READ_ONCE(mm->arg_end) };
	return (struct host_range){ READ_ONCE(mm->env_start), READ_ONCE(mm->env_end) };
}
