// SPDX-License-Identifier: GPL-2.0
/* Takes hold of a process and lets it go, both with all of its threads stopped. */
#include <errno.h>
#include <linux/futex.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"

#define PATIENCE_SECONDS 10
#define RETRY_US 100000
#define MAX_NUDGES 100

static int explain_refusal(pid_t pid, pid_t tid, struct failure *why)
{
	const int error = errno;
	const long other = task_status(tid, "TracerPid", 0);
	char name[NAME_SIZE] = "";

	failure_set(why, "cannot attach to process %d: %s", pid, strerror(error));
	if (other > 0)
		process_name_read((u32)other, name);
	if (streq(name, TRACER_NAME))
		return remedy(why,
			      "another run of Sonde waits for thread %d to end its system call",
			      tid);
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
	int count = 0, error;

	list_threads(&arena, pid, &threads);
	vec_each(tid, &threads) {
		struct task *known = task_find(tid), trial = { .tid = tid };

		if (known && known->traced)
			continue;
		if (task_seize(&trial)) {
			*memory = *memory ?: memory_open(pid, tid);
			(known ?: task_create(tid, pid, *memory))->traced = true;
			count++;
			continue;
		}
		error = errno;
		if (error == EPERM && task_status(tid, "VmSize", 0) > 0 &&
		    task_status(tid, "TracerPid", 0) != getpid()) {
			errno = error;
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
		tell(NOTICE_WARNING, NULL, "%s; %s", why.cause, why.remedy);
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

static int enter_task(struct task *task, struct failure *why)
{
	const bool is_first = !task->memory->entered;

	if (!filters_are_known(task)) {
		failure_set(
			why,
			"cannot probe process %d from inside: only root may read its seccomp filter",
			task->pid);
		return remedy(why, "probe it as root, or start it with -c");
	}
	if ((is_first && enter_process(task, why)) || thread_start(task, 0, why))
		return -1;
	if (is_first)
		wrap_handlers(task);
	trace_call_if_due(task);
	return 0;
}

/* Only for a target itself is it an error not to be probed. */
static int enter_all(struct failure *why)
{
	each_task(task) {
		if (task->thread || task->memory->refused || !enter_task(task, why))
			continue;
		if (sonde_run_has_target(tracer.run, task->pid))
			return -1;
		tell(NOTICE_WARNING, NULL, "%s; %s", why->cause, why->remedy);
		leave_process(task);
		task->memory->refused = true;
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

	tracer.holds_all = true;
	for (u32 i = 0; sonde_run_nth_target(tracer.run, i); i++)
		if (seize_target((pid_t)sonde_run_nth_target(tracer.run, i), why))
			return -1;
	latecomer = park_with_patience(park_family);
	if (latecomer)
		return explain_delay(latecomer, why);
	if (tracer.tasks && is_held_command(tracer.tasks->pid))
		tracer.tasks->calls_to_trace = 1;
	else if (enter_all(why))
		return -1;
	each_task(task)
		if (task->thread && task->memory->entered && !task->memory->objects.n)
			arm_process(task);
	if (tracer.failed)
		return 0;
	tracer.holds_all = false;
	unpark_all();
	end_interrupted_tasks();
	return 0;
}

static u64 pc_of(const struct task *task)
{
	struct registers registers;

	return registers_get(task, &registers) ? *registers_pc(&registers) : 0;
}

static bool is_in_runtime(struct task *task)
{
	return is_in_hit(task) || space_has(pc_of(task));
}

/* A signal's handler may take any time, so it is waited for only briefly. */
static bool is_in_our_code(struct task *task)
{
	if (is_in_hit(task) || is_our_address(task->memory, pc_of(task)))
		return true;
	if (task->memory->stuck || !will_return_to_us(task))
		return false;
	task->memory->stuck = ++task->n_nudges > MAX_NUDGES;
	return !task->memory->stuck;
}

/* Returns false if some task is slow to stop again. */
static bool let_out(bool (*is_in)(struct task *task))
{
	for (bool any = true; any;) {
		any = false;
		each_task(task) {
			if (!task->parked || !task->memory->entered || task->interruption ||
			    !is_in(task))
				continue;
			unpark(task);
			any = true;
		}
		if (!await_parking())
			return false;
		watchdog_check_vcpus();
	}
	return true;
}

static bool park_outside_our_code(void)
{
	if (!park_all() || !let_out(is_in_runtime))
		return false;
	each_task(task)
		if (task->parked && !task->memory->is_out_of_reach)
			close_process(task);
	return let_out(is_in_our_code);
}

static bool is_being_debugged(pid_t pid)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct ids threads = {};

	list_threads(&arena, pid, &threads);
	vec_each(tid, &threads) {
		long other = task_status(tid, "TracerPid", 0);

		if (other > 0 && other != getpid())
			return true;
	}
	return false;
}

/* A process that has shut us out keeps its patches. One in a debugger has only to be waited for. */
static void seize_again(const struct task *task)
{
	struct memory *memory = task->memory;
	struct failure why;
	int count;

	memory->is_out_of_reach = is_being_debugged(task->pid);
	if (memory->is_out_of_reach)
		return;
	while ((count = seize_threads(task->pid, &memory, &why)) > 0)
		;
	memory->is_out_of_reach = count < 0;
	if (count < 0 && !is_being_debugged(task->pid)) {
		tell(NOTICE_WARNING, NULL,
		     "process %d may no longer be traced, and keeps its idle probes", task->pid);
		memory->entered = false;
	}
}

static bool is_first_of_process(const struct task *task)
{
	const struct task *first = tracer.tasks;

	while (first->pid != task->pid)
		first = first->next;
	return first == task;
}

/* Returns a task that is left, or NULL. */
static const struct task *let_go(void)
{
	struct task *next;

	tracer.holds_all = false;
	unpark_all();
	end_interrupted_tasks();
	for (struct task *task = tracer.tasks; task; task = next) {
		next = task->next;
		if (!task->resumption && !(task->memory->is_out_of_reach && task->memory->entered))
			task_destroy(task);
	}
	return tracer.tasks;
}

static const struct task *detach_from_most(void)
{
	const struct task *latecomer;

	watchdog_check(true);
	tracer.holds_all = true;
	each_task(task)
		if (task->memory->entered && is_first_of_process(task))
			seize_again(task);
	latecomer = park_with_patience(park_outside_our_code);
	if (latecomer) {
		linger_for(latecomer, "does not leave the kernel");
		park_in_rounds(park_outside_our_code, U64_MAX);
	}
	each_task(task) {
		task->calls_to_trace = !!task->resumption;
		if (task->parked && !task->memory->is_out_of_reach)
			leave_process(task);
	}
	watchdog_check_vcpus();
	return let_go();
}

void detach(void)
{
	const struct task *left;

	tracer.leaving = true;
	left = detach_from_most();
	__atomic_fetch_or(tracer.liveness, FUTEX_OWNER_DIED, __ATOMIC_SEQ_CST);
	if (left)
		linger_for(left, left->resumption ? NULL : "is in a debugger");
	while (tracer.tasks) {
		await_resumptions();
		usleep(RETRY_US);
		detach_from_most();
	}
}
