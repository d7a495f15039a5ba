// SPDX-License-Identifier: GPL-2.0
/* Takes hold of a process and lets it go, both with all of its threads stopped. */
#include <errno.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/tracer/samplers.h"

#define OPTIONS                                                                                \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACEEXIT)

#define MAX_CHILDREN_TEXT (16 << 20)

static bool all_are_parked(void)
{
	each_task(task)
		if (!task->parked)
			return false;
	return true;
}

static void await_parking(void)
{
	int status;
	pid_t tid;

	while (!all_are_parked() && (tid = waitpid(-1, &status, __WALL)) > 0)
		handle_status(tid, status);
}

static void park_all(void)
{
	tracer.parking = true;
	each_task(task)
		if (!task->parked)
			task_ptrace(task, PTRACE_INTERRUPT, NULL, 0);
	await_parking();
}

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
	struct strings names = {};
	int count = 0;

	folder_list(&arena, arena_printf(&arena, "/proc/%d/task", pid), &names);
	vec_each(name, &names) {
		pid_t tid = (pid_t)strtol(name, NULL, 10);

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

/* The command of -c is a copy of the agent until it is released. */
static bool is_held_command(pid_t pid, const struct memory *memory)
{
	return task_status(pid, "PPid", 0) == getppid() && runs_program(memory, "/proc/self/exe");
}

/* The target may be the shell that started us. */
static bool leads_to_us(pid_t pid)
{
	long ancestor = getpid();

	while (ancestor > 0 && ancestor != pid)
		ancestor = task_status((pid_t)ancestor, "PPid", 0);
	return ancestor == pid;
}

static void seize_child(pid_t pid)
{
	struct memory *memory = NULL;
	struct failure why;
	int count;

	if (task_find(pid) || leads_to_us(pid))
		return;
	while ((count = seize_threads(pid, &memory, &why)) > 0)
		;
	if (count < 0)
		tell(NEWS_WARNING, NULL, "%s; %s", why.cause, why.remedy);
}

/* The children of a parked task are known for certain, and none of them shares its memory. */
static bool seize_next_generation(void)
{
	each_task(task) {
		autofree char *path = xasprintf("/proc/%d/task/%d/children", task->pid, task->tid);
		STRBUF(children);
		pid_t child;

		if (!task->parked || task->children_seized)
			continue;
		task->children_seized = true;
		if (file_read(path, &children, MAX_CHILDREN_TEXT) || !children.len)
			continue;
		for (char *rest = children.data; (child = (pid_t)strtol(rest, &rest, 10));)
			seize_child(child);
	}
	return !all_are_parked();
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

int attach(struct failure *why)
{
	for (u32 i = 0; sonde_run_nth_target(tracer.run, i); i++)
		if (seize_target((pid_t)sonde_run_nth_target(tracer.run, i), why))
			return -1;
	if (is_held_command(tracer.tasks->pid, tracer.tasks->memory))
		return samplers_start(why);
	do
		park_all();
	while (seize_next_generation());
	if (enter_all(why) || samplers_start(why))
		return -1;
	each_task(task)
		if (task->thread && !task->memory->objects.n)
			arm_process(task);
	if (tracer.failed)
		return 0;
	tracer.parking = false;
	each_task(task)
		unpark(task);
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
	await_parking();
	return any;
}

void detach(void)
{
	tracer.leaving = true;
	samplers_stop();
	park_all();
	each_task(task)
		if (!task->memory->unpatched)
			unpatch(task->memory, false);
	while (let_out_of_our_code())
		;
	each_task(task)
		leave_process(task);
	/* For a process that has shut us out, and keeps its patches. */
	__atomic_fetch_or(tracer.presence, FUTEX_OWNER_DIED, __ATOMIC_SEQ_CST);
	each_task(task)
		task_ptrace(task, PTRACE_DETACH, NULL, 0);
	await_finishers();
}
