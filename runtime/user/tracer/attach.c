// SPDX-License-Identifier: GPL-2.0
/* Takes hold of a process and lets it go, both with all of its threads stopped. */
#include <errno.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "runtime/user/tracer/tracer.h"

#define OPTIONS                                                                                \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACEEXIT)

#define PATIENCE_SECONDS 10

static int explain_refusal(pid_t pid, pid_t tid, struct failure *why)
{
	long other = task_status(tid, "TracerPid", 0);

	failure_set_errno(why, "cannot attach to process %d", pid);
	if (other > 0)
		return remedy(why, "process %ld is tracing it already", other);
	if (geteuid() && task_status(tid, "Uid", 0) != geteuid())
		return remedy(why, "it belongs to another user");
	if (kernel_setting("yama/ptrace_scope"))
		return remedy(why,
			      "start it with -c, or set the sysctl kernel.yama.ptrace_scope to 0");
	return remedy(why, "ptrace is forbidden here, or the process has made itself undumpable");
}

/* Returns how many were new. A thread that one of ours starts is ours already. */
static int seize_threads(pid_t pid, struct memory **memory, struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct ids threads = {};
	int count = 0;

	list_threads(&arena, pid, &threads);
	vec_each(tid, &threads) {
		if (task_find(tid))
			continue;
		if (!ptrace(PTRACE_SEIZE, tid, NULL, OPTIONS)) {
			*memory = *memory ?: memory_open(tid);
			task_create(tid, pid, *memory);
			count++;
		} else if (errno == EPERM && task_status(tid, "VmSize", 0) > 0 &&
			   task_status(tid, "TracerPid", 0) != getpid()) {
			errno = EPERM;
			return explain_refusal(pid, tid, why);
		}
	}
	return count;
}

bool is_held_command(pid_t pid)
{
	return task_status(pid, "PPid", 0) == getppid() &&
	       is_program(program_of(pid), "/proc/self/exe");
}

/* Returns whether that has made any new task. */
static bool seize_child(pid_t pid)
{
	struct memory *memory = NULL;
	struct failure why;
	int count;

	if (task_find(pid) || leads_to_us(pid))
		return false;
	while ((count = seize_threads(pid, &memory, &why)) > 0)
		;
	if (count < 0)
		tell(NEWS_WARNING, NULL, "%s; %s", why.cause, why.remedy);
	return memory;
}

/* The children of a parked task are known for certain, and none of them shares its memory. */
static bool seize_next_generation(void)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct ids children = {};
	bool any = false;

	each_task(task) {
		if (task->parked && !task->children_seized)
			list_children(&arena, task->pid, task->tid, &children);
		task->children_seized |= task->parked;
	}
	vec_each(child, &children)
		any |= seize_child(child);
	return any;
}

static bool park_family(void)
{
	while (park_all())
		if (!seize_next_generation())
			return true;
	return false;
}

/* Only for a target itself is it an error not to be probed. */
static int enter_all(struct failure *why)
{
	each_task(task) {
		if (task->thread || task->memory->refused)
			continue;
		if (!task->memory->entered && enter_process(task, why)) {
			if (sonde_run_has_target(tracer.run, task->pid))
				return -1;
			tell(NEWS_WARNING, NULL, "%s; %s", why->cause, why->remedy);
			leave_process(task);
			task->memory->refused = true;
		} else if (enter_thread(task, why)) {
			return -1;
		}
	}
	return 0;
}

static int seize_target(pid_t pid, struct failure *why)
{
	struct memory *memory = NULL;
	int count;

	while ((count = seize_threads(pid, &memory, why)) > 0)
		;
	if (count < 0)
		return -1;
	return memory ? 0 : fail(why, "process %d has ended", pid);
}

static const struct task *park_with_patience(bool (*round)(void))
{
	return park_in_rounds(round, host_now_ns() + PATIENCE_SECONDS * SONDE_SECOND);
}

static int explain_delay(const struct task *task, struct failure *why)
{
	failure_set(
		why,
		"cannot attach: thread %d of process %d sleeps in the kernel, where it cannot be stopped",
		task->tid, task->pid);
	return remedy(why, "try again when its wait is over, or use the kernel runtime");
}

int attach(struct failure *why)
{
	const struct task *latecomer;

	for (u32 i = 0; sonde_run_nth_target(tracer.run, i); i++)
		if (seize_target((pid_t)sonde_run_nth_target(tracer.run, i), why))
			return -1;
	if (is_held_command(tracer.tasks->pid))
		return 0;
	latecomer = park_with_patience(park_family);
	if (latecomer)
		return explain_delay(latecomer, why);
	if (enter_all(why))
		return -1;
	each_task(task)
		if (task->thread && !task->memory->objects.n)
			arm_process(task);
	if (!tracer.failed)
		unpark_all();
	return 0;
}

static bool let_out_of_our_code(void)
{
	bool any = false;

	each_task(task) {
		if (task->interruption || !is_in_our_code(task))
			continue;
		unpark(task);
		any = true;
	}
	return any;
}

static bool park_outside_our_code(void)
{
	if (!park_all())
		return false;
	each_task(task)
		if (!task->memory->unpatched)
			unpatch(task->memory, false);
	while (let_out_of_our_code())
		if (!await_parking())
			return false;
	return true;
}

void detach(void)
{
	const struct task *latecomer;

	tracer.leaving = true;
	latecomer = park_with_patience(park_outside_our_code);
	if (latecomer) {
		linger_for(latecomer);
		park_in_rounds(park_outside_our_code, U64_MAX);
	}
	each_task(task)
		leave_process(task);
	/* For a process that has shut us out, and keeps its patches. */
	__atomic_fetch_or(tracer.presence, FUTEX_OWNER_DIED, __ATOMIC_SEQ_CST);
	each_task(task)
		task_ptrace(task, PTRACE_DETACH, NULL, 0);
	await_finishers();
}
