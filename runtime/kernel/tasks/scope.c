// SPDX-License-Identifier: GPL-2.0
#include <linux/kthread.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/threads.h>

#include "runtime/core/host.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/support/hook.h"
#include "runtime/kernel/tasks/pids.h"
#include "runtime/kernel/tasks/scope.h"
#include "runtime/kernel/sources/source.h"

unsigned long *scope_processes;
pid_t scope_command;
static unsigned int users;
/* Keeps a fork from undoing what add_descendants() has found. */
static DEFINE_RAW_SPINLOCK(scope_lock);

/* Every new process sets or clears its bit, so one that ends need not. */
static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	if (child->tgid == parent->tgid)
		return;
	raw_spin_lock(&scope_lock);
	assign_bit(child->tgid, scope_processes, scope_has_task(parent));
	raw_spin_unlock(&scope_lock);
}

static struct hook fork_hook = HOOK(sched_process_fork, on_fork);

static bool parent_in_scope(const struct task_struct *task)
{
	return scope_has_task(rcu_dereference(task->real_parent));
}

/* The list of processes is in order of age, so parents come before their children. */
static void add_descendants(pid_t target)
{
	struct task_struct *process;

	rcu_read_lock();
	for_each_process(process) {
		raw_spin_lock(&scope_lock);
		if (process->tgid == target || parent_in_scope(process))
			set_bit(process->tgid, scope_processes);
		raw_spin_unlock(&scope_lock);
		if (process->tgid == target &&
		    same_thread_group(rcu_dereference(process->real_parent), current))
			scope_command = target;
	}
	rcu_read_unlock();
}

static int add_target(u32 id)
{
	pid_t global = pids_find_process(id);

	if (!global) {
		source_fail(NULL, "there is no process %u", id);
		return -ESRCH;
	}
	add_descendants(global);
	return 0;
}

int scope_init(void)
{
	int error;

	if (users++ || !sonde_run_target(armed_run))
		return 0;
	scope_processes = host_alloc(PID_MAX_LIMIT / BITS_PER_BYTE, true);
	if (!scope_processes)
		return -ENOMEM;
	error = hooks_attach(&fork_hook, 1);
	for (u32 i = 0; !error && sonde_run_nth_target(armed_run, i); i++)
		error = add_target(sonde_run_nth_target(armed_run, i));
	return error;
}

void scope_deinit(void)
{
	if (--users)
		return;
	hooks_detach(&fork_hook, 1);
	kvfree(scope_processes);
}

bool scope_has_mm(struct mm_struct *mm)
{
	struct task_struct *task;
	bool found;

	if (!scope_processes || (mm == current->mm && scope_has_task(current)))
		return true;
	rcu_read_lock();
	task = compat_mm_user(mm);
	/* A child has its memory a moment before on_fork() hears of it. */
	found = task && (scope_has_task(task) || (pid_alive(task) && parent_in_scope(task)));
	rcu_read_unlock();
	return found;
}

struct task_struct *next_task_from(pid_t *id)
{
	struct task_struct *task;
	struct pid *pid;

	rcu_read_lock();
	pid = find_ge_pid(*id, &init_pid_ns);
	*id = pid ? pid_nr(pid) + 1 : 0;
	task = get_pid_task(pid, PIDTYPE_PID);
	rcu_read_unlock();
	return task;
}

static void visit_task(struct task_struct *task, void (*visit)(struct task_struct *task))
{
	struct mm_struct *mm = scope_has_task(task) ? get_task_mm(task) : NULL;

	if (!mm)
		return;
	kthread_use_mm(mm);
	visit(task);
	kthread_unuse_mm(mm);
	mmput(mm);
}

void scope_visit(void (*visit)(struct task_struct *task))
{
	for (pid_t id = 1; id; cond_resched()) {
		struct task_struct *task = next_task_from(&id);

		if (task) {
			visit_task(task, visit);
			put_task_struct(task);
		}
	}
}
