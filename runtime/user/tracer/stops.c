// SPDX-License-Identifier: GPL-2.0
/* What is done when a task stops. The program's own signals are passed on as they come. */
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"
#include "runtime/user/tracer/sampling/samplers.h"

#define NUDGE_US 20

bool is_in_hit(const struct task *task)
{
	u64 frame = 0;

	return task->thread && thread_get(task, frame, &frame) && frame;
}

/* After a call of ours, only a further stop makes the kernel start the task's own again. */
static void run(struct task *task, int signal)
{
	if (task->was_used)
		task_ptrace(task, PTRACE_INTERRUPT, NULL, 0);
	task_go_on(task, task->calls_to_trace ? PTRACE_SYSCALL : PTRACE_CONT, signal);
	task->was_used = false;
}

/* Asking such a task to stop would keep it from moving at all the next time. */
static bool has_stopped(const struct task *task)
{
	siginfo_t info = {};

	waitid(P_PID, task->tid, &info, WSTOPPED | WNOHANG | WNOWAIT | __WALL);
	return info.si_pid;
}

static void resume(struct task *task, int signal)
{
	if (task->interruption)
		return;
	if (!should_park(task) && !task->calls_to_trace && !tracer.holds_all) {
		task->traced = task_go_on(task, PTRACE_DETACH, signal);
		task->was_used = task->job_stopped = false;
		return;
	}
	run(task, signal);
	if (!should_park(task) && !task->job_stopped)
		return;
	/* It is to stop again, but must get somewhere first. */
	usleep(NUDGE_US);
	if (!has_stopped(task))
		task_ptrace(task, PTRACE_INTERRUPT, NULL, 0);
}

void nudge(struct task *task)
{
	task->parked = false;
	resume(task, 0);
}

void unpark(struct task *task)
{
	task->is_wanted = false;
	task->was_used |= task->job_stopped && !should_park(task);
	nudge(task);
}

static void handle_pause(struct task *task, int signal)
{
	task->job_stopped = signal != SIGTRAP;
	if (!task->has_filters_read)
		filters_read(task);
	if (!task->job_stopped)
		hide_interruption(task);
	/* Its parent cannot stop until it has gone on. */
	if (should_park(task) && task->holds_parent && !task->is_wanted && !task->job_stopped) {
		run(task, 0);
	} else if (should_park(task)) {
		task->parked = true;
		abort_restartable_sequence(task);
	} else if (task->job_stopped && (task->calls_to_trace || tracer.holds_all) &&
		   !is_in_hit(task)) {
		task_ptrace(task, PTRACE_LISTEN, NULL, 0);
	} else {
		resume(task, 0);
	}
}

static void handle_stop(struct task *task, int status)
{
	const int event = status >> 16, signal = WSTOPSIG(status);
	unsigned long other = 0;

	if (event == PTRACE_EVENT_STOP) {
		handle_pause(task, signal);
		return;
	}
	if (event == PTRACE_EVENT_EXEC) {
		task_executed(task);
	} else if (event) {
		task_ptrace(task, PTRACE_GETEVENTMSG, NULL, (u64)&other);
		task_spawned(task, (pid_t)other, event == PTRACE_EVENT_VFORK);
	} else if (signal == SYSCALL_STOP) {
		traced_call_stopped(task);
	} else {
		finish_resumption(task, signal);
	}
	resume(task, event || signal == SYSCALL_STOP ? 0 : signal);
}

void keep_going(struct task *task)
{
	int status;

	if (task->traced && !task->parked && !task->interruption && has_stopped(task) &&
	    (status = task_await(task)))
		handle_stop(task, status);
}

bool borrow(struct task *task)
{
	const bool was_coming = should_park(task);
	int status;

	if (task->interruption || !task_seize(task))
		return false;
	task->is_wanted = true;
	if (!task->parked && !was_coming)
		task_ptrace(task, PTRACE_INTERRUPT, NULL, 0);
	while (!task->parked && (status = task_await(task)))
		handle_stop(task, status);
	return !task->interruption;
}

/* A thread that executes a program takes the id of its process. */
static struct task *task_of_exec(pid_t tid)
{
	unsigned long former = 0;
	struct task *task, *leader = task_find(tid);

	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former);
	task = task_find((pid_t)former);
	if (task && leader && leader != task)
		task_destroy(leader);
	if (task)
		task->tid = tid;
	return task;
}

static void end_task(struct task *task, int status)
{
	pid_t tid = task->tid;

	free_vcpu_of(tid);
	task_ended(task);
	if (WIFSTOPPED(status))
		ptrace(PTRACE_DETACH, tid, NULL, NULL);
}

static void dispatch(pid_t tid, int status)
{
	int event = WIFSTOPPED(status) ? status >> 16 : 0;
	struct task *task = event == PTRACE_EVENT_EXEC ? task_of_exec(tid) : task_find(tid);

	if (task && (!WIFSTOPPED(status) || event == PTRACE_EVENT_EXIT))
		end_task(task, status);
	else if (task)
		handle_stop(task, status);
	else if (event == PTRACE_EVENT_STOP)
		task_arrived_early(tid);
	else if (WIFSTOPPED(status))
		ptrace(PTRACE_DETACH, tid, NULL, NULL);
}

void end_interrupted_tasks(void)
{
	const pid_t put_aside = tracer.put_aside.tid;

	tracer.put_aside.tid = 0;
	if (put_aside)
		dispatch(put_aside, tracer.put_aside.status);
	for (struct task *task = tracer.tasks; task;) {
		if (!task->interruption) {
			task = task->next;
			continue;
		}
		end_task(task, task->interruption);
		task = tracer.tasks;
	}
}

void handle_status(pid_t tid, int status)
{
	/* A thread's samples come before the handlers of its end. */
	samplers_serve();
	dispatch(tid, status);
	end_interrupted_tasks();
}
