// SPDX-License-Identifier: GPL-2.0
/*
 * Has all tasks stopped at the same time. A task that sleeps in the kernel, as on a slow disk,
 * stops only when it wakes. The others do not wait for such a latecomer: they run on, and are
 * stopped again once it has arrived.
 */
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "runtime/user/tracer/tracer.h"
#include "runtime/user/user.h"

#define FIRST_PATIENCE_NS (SONDE_SECOND / 20)
#define MAX_PATIENCE_NS (8 * FIRST_PATIENCE_NS)

/* How long parked tasks wait while no other task stops. */
static u64 patience_ns;

/* Returns the id of the task, or 0 at the deadline. */
static pid_t await_status(u64 deadline, int *status)
{
	sigset_t signals;
	pid_t tid;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	while (!(tid = waitpid(-1, status, __WALL | WNOHANG))) {
		u64 now = host_now_ns();
		const struct timespec timeout = timespec_of(MIN(deadline - now, SONDE_SECOND));

		if (now >= deadline)
			return 0;
		sigtimedwait(&signals, NULL, &timeout);
	}
	return MAX(tid, 0);
}

/* The end of the tracer lets go of a latecomer that has nothing of ours in its memory. */
static bool is_missing(const struct task *task)
{
	return !task->parked && !(task->late && tracer.leaving && !task->memory->entered);
}

static bool all_are_parked(void)
{
	each_task(task)
		if (is_missing(task))
			return false;
	return true;
}

bool await_parking(void)
{
	int status;
	pid_t tid;

	while (!all_are_parked() && (tid = await_status(host_now_ns() + patience_ns, &status)))
		handle_status(tid, status);
	return all_are_parked();
}

bool park_all(void)
{
	tracer.parking = true;
	each_task(task)
		if (!task->parked)
			task_ptrace(task, PTRACE_INTERRUPT, NULL, 0);
	return await_parking();
}

void unpark_all(void)
{
	tracer.parking = false;
	each_task(task)
		if (task->parked && !task->must_wait)
			unpark(task);
}

static const struct task *find_latecomer(pid_t but)
{
	each_task(task)
		if (task->late && task->tid != but && is_missing(task))
			return task;
	return NULL;
}

static void await_latecomers(u64 deadline)
{
	int status;
	pid_t tid;

	while (find_latecomer(0) && host_now_ns() < deadline &&
	       (tid = await_status(deadline, &status))) {
		/* The last one stays, or it might be asleep again before the others have stopped.
		 */
		tracer.parking = !find_latecomer(tid);
		handle_status(tid, status);
	}
}

const struct task *park_in_rounds(bool (*round)(void), u64 deadline)
{
	for (patience_ns = FIRST_PATIENCE_NS; !round();
	     patience_ns = MIN(2 * patience_ns, MAX_PATIENCE_NS)) {
		each_task(task)
			task->late = !task->parked;
		unpark_all();
		await_latecomers(deadline);
		if (find_latecomer(0))
			return find_latecomer(0);
	}
	return NULL;
}
