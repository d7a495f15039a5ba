// SPDX-License-Identifier: GPL-2.0
/* Follows threads and processes from birth to death, and fires the sites of those events. */
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/core/nest.h"
#include "runtime/user/tracer/cpu.h"

static VEC(pid_t) early;

static void fire_site(struct task *task, const struct sonde_site *site)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct anchors *anchors = make_anchors(&arena, task->memory, &(size_t){ 0 });
	struct sonde_hit hit = { .site = site };
	struct registers registers;
	u64 values[N_REGISTERS];

	if (registers_get(task, &registers)) {
		registers_export(&registers, values);
		hit.regs = values;
	}
	identify(task->tid, &task->identity);
	fire_as(&(struct subject){ task->pid, task->tid, &task->identity, anchors, NULL }, hit);
}

static void fire(struct task *task, enum sonde_process_event event)
{
	for (const struct sonde_site *site = tracer.sites; site < tracer.sites_end; site++)
		if (site->source == SONDE_SOURCE_PROCESS &&
		    site->param[SONDE_PARAM_EVENT] == event &&
		    site_covers(site, task->pid, task->memory->program))
			fire_site(task, site);
}

void task_begun(struct task *task)
{
	if (task->begun || !task->memory->entered || !sonde_run_is_live(tracer.run))
		return;
	task->begun = true;
	fire(task, task->tid == task->pid ? SONDE_PROCESS_BEGIN : SONDE_THREAD_BEGIN);
}

void task_arrived_early(pid_t tid)
{
	vec_push(&tracer.arena, &early, tid);
}

/* Returns false if it died first. */
static bool await_first_stop(pid_t tid)
{
	int status;

	vec_each(arrived, &early) {
		if (arrived != tid)
			continue;
		early.v[arrived_index] = early.v[--early.n];
		return true;
	}
	if (waitpid(tid, &status, __WALL) < 0 || !WIFSTOPPED(status))
		return false;
	if (status >> 16 == PTRACE_EVENT_EXIT)
		ptrace(PTRACE_DETACH, tid, NULL, NULL);
	return status >> 16 != PTRACE_EVENT_EXIT;
}

static u64 clone_flags(const struct task *parent)
{
	struct registers registers;
	u64 flags = 0;

	if (!registers_get(parent, &registers))
		return 0;
	switch (registers_syscall(&registers, &flags)) {
	case SYS_clone:
		return flags;
	case SYS_clone3:
		return memory_read(parent->memory, flags, &flags, sizeof(flags)) ? flags : 0;
	case SYS_vfork:
		return CLONE_VM;
	default:
		return 0;
	}
}

/* The child of a fork has a copy of its parent's thread, unfinished calls and all. */
static int adopt(struct task *task, u64 copied_thread, struct failure *why)
{
	if (task->memory->fd < 0) {
		failure_set(why, "process %d has made itself undumpable, and cannot be followed",
			    task->pid);
		return remedy(why, "probe it as root");
	}
	if (!copied_thread)
		return enter_thread(task, why);
	task->thread = copied_thread;
	thread_set(task, pid, task->pid);
	thread_set(task, tid, task->tid);
	return counters_start(task, why);
}

void task_spawned(struct task *parent, pid_t tid, bool vfork)
{
	u64 flags = clone_flags(parent);
	struct failure why;
	struct task *task;

	if (!await_first_stop(tid))
		return;
	task = task_create(tid, flags & CLONE_THREAD ? parent->pid : tid,
			   flags & CLONE_VM ? parent->memory : memory_fork(parent, tid));
	task->holds_parent = vfork;
	if (parent->thread && adopt(task, flags & CLONE_VM ? 0 : parent->thread, &why)) {
		/* It has its parent's state, so it must not run until the probes are off. */
		tell(NEWS_ERROR, NULL, "%s; %s", why.cause, why.remedy);
		task->parked = task->must_wait = true;
		return;
	}
	task_begun(task);
	if (!task->interruption)
		unpark(task);
}

/* Only for the target itself is it an error not to be probed. */
static void enter_program(struct task *task)
{
	struct failure why;
	u64 mask = task_swap_mask(task, ASYNCHRONOUS_SIGNALS);
	bool out_of_exec = task_step(task);

	task_swap_mask(task, mask);
	if (!out_of_exec)
		return;
	if (!enter_process(task, &why) && !enter_thread(task, &why)) {
		arm_process(task);
		task_begun(task);
	} else if (!task->interruption) {
		tell(sonde_run_has_target(tracer.run, task->pid) ? NEWS_ERROR : NEWS_WARNING, NULL,
		     "%s; %s", why.cause, why.remedy);
		leave_process(task);
	}
}

void task_executed(struct task *task)
{
	if (task->begun)
		fire(task, SONDE_PROCESS_END);
	if (task->thread)
		vec_push(&task->memory->arena, &task->memory->free_areas,
			 area_of(tracer.shared, task->thread));
	memory_put(task->memory);
	*task = (struct task){ .next = task->next,
			       .tid = task->tid,
			       .pid = task->pid,
			       .memory = memory_open(task->tid) };
	task->memory->users++;
	if (!tracer.leaving)
		enter_program(task);
}

static bool is_last_of_process(const struct task *task)
{
	each_task(other)
		if (other != task && other->pid == task->pid)
			return false;
	return true;
}

void task_ended(struct task *task, bool stopped)
{
	bool follows_calls = space.uses & SONDE_USES_CALLS;

	if (stopped)
		finish_hit(task);
	/* No lock guards a thread's own calls. */
	if (follows_calls)
		await_finisher(task);
	if (task->begun && task->tid != task->pid)
		fire(task, SONDE_THREAD_END);
	if (task->begun && is_last_of_process(task))
		fire(task, SONDE_PROCESS_END);
	if (follows_calls && sonde_run_is_live(tracer.run))
		sonde_nest_bury(tracer.run, task->tid, host_now_ns());
	task_destroy(task);
}
