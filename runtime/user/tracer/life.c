// SPDX-License-Identifier: GPL-2.0
/* Follows threads and processes from birth to death, and fires the sites of those events. */
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/core/calls/call_stack.h"
#include "runtime/user/tracer/cpu.h"

static VEC(pid_t) early;

void task_remember(struct task *task)
{
	if (tracer.lives.n)
		identify(task->tid, &task->identity);
}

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
	task_remember(task);
	fire_as(&(struct subject){ task->pid, task->tid, &task->identity, anchors, NULL }, hit);
}

static void fire(struct task *task, enum sonde_process_event event)
{
	vec_each(site, &tracer.lives)
		if (site->param[SONDE_PARAM_EVENT] == event &&
		    site_covers(site, task->pid, task->memory->program))
			fire_site(task, site);
}

void task_begun(struct task *task)
{
	if (task->begun || !task->thread || !sonde_run_is_live(tracer.run))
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
	u64 flags;

	if (!registers_get(parent, &registers))
		return 0;
	flags = *registers_argument(&registers, 0);
	switch (registers_syscall(&registers)) {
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
static int adopt(struct task *task, const struct task *parent, struct failure *why)
{
	if (!memory_is_open(task->memory)) {
		failure_set_errno(why, "cannot follow process %d", task->pid);
		return remedy(why, "if it has made itself undumpable, probe it as root");
	}
	if (task->pid != parent->pid)
		enter_fork(task);
	return thread_start(task, task->memory == parent->memory ? 0 : parent->thread, why);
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
	task->traced = task->parked = true;
	task->holds_parent = vfork;
	task->filters = parent->filters;
	task->has_filters_read = parent->has_filters_read;
	parent->vfork_child = vfork ? tid : 0;
	if (parent->thread && task->memory->entered && adopt(task, parent, &why))
		tell(NOTICE_ERROR, NULL, "%s; %s", why.cause, why.remedy);
	task_begun(task);
	unpark(task);
}

/* Only for the target itself is it an error not to be probed. */
static void enter_program(struct task *task)
{
	struct failure why;

	if (!task_step(task))
		return;
	task->parked = true;
	if (!enter_process(task, &why) && !thread_start(task, 0, &why)) {
		arm_process(task);
		task_begun(task);
	} else if (!task->interruption) {
		tell(sonde_run_has_target(tracer.run, task->pid) ? NOTICE_ERROR : NOTICE_WARNING,
		     NULL, "%s; %s", why.cause, why.remedy);
		leave_process(task);
	}
	task->parked = false;
}

static struct task *find_sibling(const struct task *task)
{
	each_task(other)
		if (other != task && other->pid == task->pid)
			return other;
	return NULL;
}

static void bury(struct task *task, bool is_last)
{
	if (task->begun && task->tid != task->pid)
		fire(task, SONDE_THREAD_END);
	if (task->begun && is_last)
		fire(task, SONDE_PROCESS_END);
	if (space.uses & SONDE_USES_CALLS && sonde_run_is_live(tracer.run))
		sonde_calls_thread_died(tracer.run, task->tid, host_now_ns());
	task_destroy(task);
}

/* One that is traced may be stopped on its way out, and its process cannot end without it. */
static void bury_siblings(const struct task *task)
{
	struct task *other;

	while ((other = find_sibling(task))) {
		pid_t tid = other->traced ? other->tid : 0;

		bury(other, false);
		if (tid)
			ptrace(PTRACE_DETACH, tid, NULL, NULL);
	}
}

void task_executed(struct task *task)
{
	struct memory *memory = memory_open(task->pid, task->tid);

	bury_siblings(task);
	if (task->begun)
		fire(task, SONDE_PROCESS_END);
	for (u32 i = 0; i < tracer.shared->n_vcpus; i++)
		if (load_relaxed(&tracer.shared->vcpus[i].keeper) == (u32)task->tid &&
		    !load_acquire(&tracer.shared->vcpus[i].taken))
			store_release(&tracer.shared->vcpus[i].keeper, 0);
	thread_end(task);
	memory_put(task->memory);
	free(task->resumption);
	*task = (struct task){ .next = task->next,
			       .tid = task->tid,
			       .pid = task->pid,
			       .memory = memory,
			       .keys = { NO_KEY, NO_KEY },
			       .filters = task->filters,
			       .has_filters_read = task->has_filters_read,
			       .traced = true };
	memory->users++;
	if (!tracer.holds_all)
		enter_program(task);
}

void task_ended(struct task *task)
{
	if (task->ends_process)
		bury_siblings(task);
	bury(task, !find_sibling(task));
}
