// SPDX-License-Identifier: GPL-2.0
/*
 * The lives of processes and threads, and their system calls. No task is woken or interrupted to
 * run its own handler: hit_task() names it, in the thread that forks it or in a worker.
 */
#include <linux/binfmts.h>
#include <linux/slab.h>
#include <asm/syscall.h>

#include "runtime/abi/syscall.h"
#include "runtime/core/host.h"
#include "runtime/kernel/tasks/process_filter.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/support/hook.h"
#include "runtime/kernel/tasks/scope.h"
#include "runtime/kernel/support/thread_data.h"

struct listener {
	const struct sonde_site *site;
	struct process_filter filter;
	struct listener *next;
};

static struct listener *listeners;
static struct listener *listeners_of[SONDE_N_PROCESS_EVENTS];
static pid_t agent;

/* A thread or process that has begun. At its end it has no program to ask for. */
struct life {
	struct thread_data data; /* owned by the task, or for a process by its signal_struct */
	const struct inode *program;
};

static struct thread_table lives;
/* Held across handlers, so that none begins twice, or after it has ended. */
static DEFINE_RAW_SPINLOCK(lives_lock);

static void announce(enum sonde_process_event event, struct task_struct *task,
		     const struct inode *program, struct pt_regs *regs)
{
	struct sonde_hit hit;
	unsigned long flags = hit_begin(&hit, regs);

	hit.entry = task;
	for (const struct listener *at = listeners_of[event]; at; at = at->next) {
		hit.site = at->site;
		if (filter_matches(&at->filter, task->tgid, program))
			sonde_hit(hit_cpu(), &hit);
	}
	hit_end(flags);
}

/* Begins a thread or its process, unless that has begun. */
static void begin(enum sonde_process_event event, struct task_struct *task, struct inode *program)
{
	bool is_process = event == SONDE_PROCESS_BEGIN;
	const void *owner = is_process ? (void *)task->signal : task;
	struct life *life = thread_data_create(&lives, GFP_ATOMIC);

	raw_spin_lock(&lives_lock);
	if (task->flags & PF_EXITING || thread_data_find(&lives, owner)) {
		kfree_rcu(life, data.rcu);
	} else if (life) {
		life->program = program;
		thread_data_add(&lives, &life->data, owner);
		announce(event, is_process ? task->group_leader : task, program, NULL);
	} else {
		sonde_run_lose(armed_run, SONDE_LOST_TASKS, 1);
	}
	raw_spin_unlock(&lives_lock);
}

static void end(enum sonde_process_event event, const void *owner)
{
	struct life *life;

	raw_spin_lock(&lives_lock);
	life = thread_data_find(&lives, owner);
	if (life) {
		announce(event, current, life->program, NULL);
		thread_data_destroy(&life->data);
	}
	raw_spin_unlock(&lives_lock);
}

static void greet(struct task_struct *task, struct mm_struct *mm)
{
	struct inode *program = mm_program(mm);

	if (!program || !scope_shows_task(task) || !sonde_run_is_live(armed_run))
		return;
	begin(SONDE_PROCESS_BEGIN, task, program);
	if (!thread_group_leader(task))
		begin(SONDE_THREAD_BEGIN, task, program);
}

/* Ends the current thread, and perhaps its process. */
static void see_off(bool process_too)
{
	if (!scope_has_task(current))
		return;
	end(SONDE_THREAD_END, current);
	if (process_too)
		end(SONDE_PROCESS_END, current->signal);
}

static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	greet(child, child->mm);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_id, struct linux_binprm *file)
{
	see_off(true);
	greet(task, task->mm);
}

static COMPAT_EXIT_HOOK(on_exit, task)
{
	see_off(!atomic_read(&task->signal->live));
}

static void announce_syscall(enum sonde_process_event event, struct pt_regs *regs)
{
	if (scope_shows_task(current) && current->tgid != agent)
		announce(event, current, mm_program(current->mm), regs);
}

static void on_syscall(void *unused, struct pt_regs *regs, long number)
{
	announce_syscall(SONDE_SYSCALL, regs);
}

static void on_syscall_return(void *unused, struct pt_regs *regs, long result)
{
	announce_syscall(SONDE_SYSCALL_RETURN, regs);
}

static struct hook life_hooks[] = {
	HOOK(sched_process_exit, on_exit),
	HOOK(sched_process_exec, on_exec),
	HOOK(sched_process_fork, on_fork),
};
static struct hook syscall_hook = HOOK(sys_enter, on_syscall);
static struct hook return_hook = HOOK(sys_exit, on_syscall_return);

/* The command of -c begins with its exec, which may be under way. */
static void greet_from_afar(struct task_struct *task)
{
	if (task->pid != scope_command)
		greet(task, current->mm);
}

static void greet_all(struct work_struct *work)
{
	scope_visit(greet_from_afar);
}

static bool follows_lives(void)
{
	return listeners_of[SONDE_PROCESS_BEGIN] || listeners_of[SONDE_PROCESS_END] ||
	       listeners_of[SONDE_THREAD_BEGIN] || listeners_of[SONDE_THREAD_END];
}

static int add_listener(struct listener *listener, const struct sonde_site *site)
{
	u64 event = site->param[SONDE_PARAM_EVENT];

	if (event >= SONDE_N_PROCESS_EVENTS || site->flags & SONDE_SITE_RETURN)
		return -EINVAL;
	listener->site = site;
	listener->next = listeners_of[event];
	listeners_of[event] = listener;
	return process_filter_init(&listener->filter, site);
}

/* The scope comes first, so that it hears of a fork before on_fork() does. */
static int arm_processes(const struct sonde_site **sites, u32 count)
{
	int error = scope_init();

	agent = current->tgid;
	listeners = host_alloc(count * sizeof(*listeners), true);
	if (!listeners)
		return -ENOMEM;
	while (count-- && !error)
		error = add_listener(&listeners[count], sites[count]);
	if (!error && follows_lives())
		error = thread_table_init(&lives, sizeof(struct life), false) ?:
				hooks_attach(life_hooks, ARRAY_SIZE(life_hooks));
	if (!error && listeners_of[SONDE_SYSCALL])
		error = hooks_attach(&syscall_hook, 1);
	if (!error && listeners_of[SONDE_SYSCALL_RETURN])
		error = hooks_attach(&return_hook, 1);
	return error;
}

static void start_processes(void)
{
	if (follows_lives())
		source_call_in_worker(greet_all);
}

static void disarm_processes(void)
{
	hooks_detach(&return_hook, 1);
	hooks_detach(&syscall_hook, 1);
	hooks_detach(life_hooks, ARRAY_SIZE(life_hooks));
	scope_deinit();
	thread_table_deinit(&lives);
	kvfree(listeners);
}

const struct event_source process_source = {
	.id = SONDE_SOURCE_PROCESS,
	.arm = arm_processes,
	.start = start_processes,
	.disarm = disarm_processes,
};

static struct pt_regs *syscall_registers(struct sonde_ctx *c)
{
	if (c->site->source == SONDE_SOURCE_PROCESS && c->regs)
		return c->regs;
	sonde_fail(c, SONDE_ERROR_VALUE, "this is no process.syscall probe", NULL);
	return NULL;
}

s64 sonde_p_process_syscall(struct sonde_ctx *c)
{
	return syscall_registers(c) ? syscall_get_nr(current, c->regs) : 0;
}

s64 sonde_p_process_syscall_arg(struct sonde_ctx *c, s64 number)
{
	const union sonde_value value = { .l = number };
	unsigned long arguments[SONDE_SYSCALL_ARGS];

	if (number < 1 || number > SONDE_SYSCALL_ARGS) {
		sonde_fail(c, SONDE_ERROR_VALUE, "a system call has no argument %d", &value);
		return 0;
	}
	if (!syscall_registers(c))
		return 0;
	syscall_get_arguments(current, c->regs, arguments);
	return arguments[number - 1];
}

s64 sonde_p_process_syscall_result(struct sonde_ctx *c)
{
	if (!syscall_registers(c))
		return 0;
	return syscall_get_error(current, c->regs) ?: syscall_get_return_value(current, c->regs);
}
