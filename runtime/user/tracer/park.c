// SPDX-License-Identifier: GPL-2.0
/*
 * Has all tasks stopped at the same time. A task that sleeps in the kernel, as on a slow disk,
 * stops only when it wakes. The others do not wait for it: they run on while the slow ones are
 * gathered, and are stopped again once those are all there.
 */
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "runtime/user/tracer/tracer.h"
#include "runtime/user/common/run.h"

#define FIRST_PATIENCE_NS (SONDE_SECOND / 20)
#define MAX_PATIENCE_NS (8 * FIRST_PATIENCE_NS)
#define REST_TO_PATIENCE 4
#define MAX_GATHERING_NS (2 * SONDE_SECOND)

/* How long parked tasks wait while no other joins them. */
static u64 patience_ns;

/* Deals with the next stop of any task. Returns the id of that, or 0 at the deadline. */
static pid_t serve_stop(u64 deadline)
{
	sigset_t signals;
	int status;
	u64 now;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	while ((now = host_now_ns()) < deadline) {
		const struct timespec timeout =
			timespec_of(MIN(deadline - now, requests_patience_ns() ?: U64_MAX));
		pid_t tid;

		requests_serve();
		tid = waitpid(-1, &status, __WALL | WNOHANG);
		if (tid > 0) {
			handle_status(tid, status);
			return tid;
		}
		sigtimedwait(&signals, NULL, &timeout);
	}
	return 0;
}

/* The end of the tracer lets go of a slow task that has nothing of ours in its memory. */
static bool is_missing(const struct task *task)
{
	return should_park(task) && !task->parked &&
	       !(task->is_slow && tracer.leaving && !task->memory->entered);
}

static const struct task *find_missing(void)
{
	each_task(task)
		if (is_missing(task))
			return task;
	return NULL;
}

static void interrupt_missing(void)
{
	each_task(task) {
		if (!is_missing(task))
			continue;
		sleep_note(task);
		task_ptrace(task, PTRACE_INTERRUPT, NULL, 0);
	}
}

bool await_parking(void)
{
	u64 deadline = host_now_ns() + patience_ns;
	pid_t tid;

	while (find_missing() && (tid = serve_stop(deadline)))
		if (!task_find(tid) || task_find(tid)->parked)
			deadline = host_now_ns() + patience_ns;
	return !find_missing();
}

bool park_all(void)
{
	tracer.parking = PARKING_ALL;
	interrupt_missing();
	return await_parking();
}

void unpark_all(void)
{
	tracer.parking = PARKING_NONE;
	each_task(task)
		if (task->parked)
			unpark(task);
}

static void rest(void)
{
	u64 deadline = host_now_ns() + REST_TO_PATIENCE * patience_ns;

	unpark_all();
	while (serve_stop(deadline))
		;
}

/* Those that have waited in vain for another are let go. Returns that other, or NULL. */
static const struct task *gather_slow_tasks(void)
{
	u64 deadline = host_now_ns() + MAX_GATHERING_NS;
	const struct task *missing;

	tracer.parking = PARKING_SLOW;
	interrupt_missing();
	while (find_missing() && serve_stop(deadline))
		;
	missing = find_missing();
	if (!missing)
		return NULL;
	each_task(task)
		task->is_slow &= !task->parked;
	unpark_all();
	return missing;
}

static bool is_time_to_give_up(u64 deadline)
{
	return host_now_ns() > deadline || !(tracer.leaving || sonde_run_is_starting(tracer.run));
}

const struct task *park_in_rounds(bool (*round)(void), u64 deadline)
{
	const struct task *missing;

	for (patience_ns = FIRST_PATIENCE_NS; !round();
	     patience_ns = MIN(2 * patience_ns, MAX_PATIENCE_NS)) {
		missing = find_missing();
		each_task(task)
			task->is_slow |= task->traced && !task->parked;
		if (is_time_to_give_up(deadline)) {
			unpark_all();
			return missing;
		}
		rest();
		while ((missing = gather_slow_tasks()))
			if (is_time_to_give_up(deadline))
				return missing;
	}
	return NULL;
}
