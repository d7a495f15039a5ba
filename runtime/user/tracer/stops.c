// SPDX-License-Identifier: GPL-2.0
/*
 * What is done when a task stops. The program's own signals are passed on, but never while it is in
 * our code: its handler might jump out of a hit, or still be running when that code is unmapped.
 */
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"
#include "runtime/user/tracer/samplers.h"

/* The kernel's code for a system call that starts again unless a signal handler runs. */
#define ERESTARTNOHAND 514

#define NUDGE_US 50

static bool is_busy(const struct task *task)
{
	u8 busy = 0;

	return task->thread && thread_get(task, busy, &busy) && busy;
}

static bool is_our_address(const struct task *task, u64 pc)
{
	return task->thread && (space_has(pc) || is_trampoline(task->memory, pc));
}

bool is_in_our_code(const struct task *task)
{
	struct registers registers;

	return is_busy(task) ||
	       (registers_get(task, &registers) && is_our_address(task, *registers_pc(&registers)));
}

static void resume(struct task *task, int signal)
{
	task_ptrace(task, task->stepping ? PTRACE_SINGLESTEP : PTRACE_CONT, NULL, signal);
	if (task->stepping || (!should_park(task) && !task->job_stopped))
		return;
	/* It is to stop again, but must get somewhere first. */
	usleep(NUDGE_US);
	task_ptrace(task, PTRACE_INTERRUPT, NULL, 0);
}

void unpark(struct task *task)
{
	task->parked = false;
	if (task->job_stopped && !is_in_our_code(task))
		task_ptrace(task, PTRACE_INTERRUPT, NULL, 0);
	resume(task, 0);
}

/* Some calls, such as epoll_wait(), fail at a stop that only a tracer could have caused. */
static void hide_interruption(const struct task *task)
{
	struct registers registers;
	long number;
	u64 unused;

	if (!registers_get(task, &registers) || registers_result(&registers) != -EINTR)
		return;
	number = registers_syscall(&registers, &unused);
	if (number < 0 || number == SYS_close || number == SYS_connect)
		return;
	registers_set_result(&registers, -ERESTARTNOHAND);
	registers_set(task, &registers);
}

static bool is_fault(const siginfo_t *info)
{
	return info->si_code > 0 && !(SIGNAL_BIT(info->si_signo) & ASYNCHRONOUS_SIGNALS);
}

/* A stop that we asked for is reported before a trap that came first. */
static bool has_fault_pending(const struct task *task)
{
	struct __ptrace_peeksiginfo_args next = { .nr = 1 };
	siginfo_t info;

	for (; task_ptrace(task, PTRACE_PEEKSIGINFO, &next, (u64)&info) > 0; next.off++)
		if (is_fault(&info))
			return true;
	return false;
}

static void park(struct task *task)
{
	task->parked = true;
	abort_restartable_sequence(task);
}

static void handle_pause(struct task *task, int signal)
{
	task->job_stopped = signal != SIGTRAP;
	hide_interruption(task);
	/* Its parent cannot stop until it has gone on. */
	if (should_park(task) && task->holds_parent && !task->job_stopped)
		task_ptrace(task, PTRACE_CONT, NULL, 0);
	else if (should_park(task) && !task->stepping && !has_fault_pending(task))
		park(task);
	else if (task->job_stopped && !task->stepping && !should_park(task) && !is_busy(task))
		task_ptrace(task, PTRACE_LISTEN, NULL, 0);
	else
		resume(task, 0);
}

static void stop_stepping(struct task *task)
{
	if (task->stepping)
		task_swap_mask(task, task->mask);
	task->stepping = false;
}

/* Steps lead out of our code or into a hit, which then unblocks the signals as it ends. */
static void go_on_with_signals_held(struct task *task, u64 pc, int signal)
{
	if (is_busy(task)) {
		thread_set(task, held_mask, task->mask);
		thread_set(task, held, true);
		task->stepping = false;
	} else if (!is_our_address(task, pc)) {
		stop_stepping(task);
	}
	resume(task, signal);
}

/* A signal that is blocked by the time that it is passed on goes back into the queue. */
static void postpone(struct task *task, u64 pc, int signal)
{
	u64 mask = task_swap_mask(task, ASYNCHRONOUS_SIGNALS | SIGNAL_BIT(signal));
	u8 held = 0;

	thread_get(task, held, &held);
	if (held) {
		resume(task, signal);
		return;
	}
	if (!task->stepping)
		task->mask = mask;
	task->stepping = true;
	go_on_with_signals_held(task, pc, signal);
}

/* Returns whether the signal was of our own making. */
static bool take_own_signal(struct task *task, const siginfo_t *info, u64 *pc)
{
	static u64 copy, copy_failed, notified;
	const struct armed *armed;

	if (!copy) {
		copy = inside_symbol("sonde_inside_copy");
		copy_failed = inside_symbol("sonde_inside_copy_failed");
		notified = inside_symbol("sonde_inside_notified");
	}
	if (info->si_signo == SIGSTOP && *pc == notified && info->si_code == SI_TKILL) {
		arm_process(task);
		return true;
	}
	if (is_fault(info) && *pc >= copy && *pc < copy_failed) {
		*pc = copy_failed;
		return true;
	}
	if (info->si_signo != SIGTRAP || info->si_code != SI_KERNEL)
		return false;
	armed = find_armed(task->memory, *pc - TRAP_SIZE);
	if (!armed || armed->length != TRAP_SIZE)
		return false;
	*pc = armed->trampoline;
	return true;
}

static void handle_signal(struct task *task, int signal)
{
	struct registers registers;
	u64 *pc = registers_pc(&registers);
	siginfo_t info;

	if (!registers_get(task, &registers) ||
	    task_ptrace(task, PTRACE_GETSIGINFO, NULL, (u64)&info))
		return;
	if (task->stepping && signal == SIGTRAP && is_fault(&info)) {
		go_on_with_signals_held(task, *pc, 0);
	} else if (task->thread && take_own_signal(task, &info, pc)) {
		registers_set(task, &registers);
		if (!task->interruption)
			resume(task, 0);
	} else if (is_fault(&info)) {
		stop_stepping(task);
		resume(task, signal);
	} else if (signal != SIGSTOP && is_in_our_code(task)) {
		postpone(task, *pc, signal);
	} else {
		hide_interruption(task);
		resume(task, signal);
	}
}

static void handle_stop(struct task *task, int event, int signal, pid_t other)
{
	switch (event) {
	case 0:
		handle_signal(task, signal);
		return;
	case PTRACE_EVENT_STOP:
		handle_pause(task, signal);
		return;
	case PTRACE_EVENT_EXEC:
		task_executed(task);
		break;
	default:
		task_spawned(task, other, event == PTRACE_EVENT_VFORK);
	}
	if (!task->interruption)
		resume(task, 0);
}

/* A thread that executes a program takes the id of its process. */
static struct task *task_of_exec(pid_t tid, pid_t former)
{
	struct task *task = task_find(former), *leader = task_find(tid);

	if (task && leader && leader != task)
		task_destroy(leader);
	if (task)
		task->tid = tid;
	return task;
}

static void end_task(struct task *task, int status)
{
	pid_t tid = task->tid;

	task_ended(task, WIFSTOPPED(status));
	if (WIFSTOPPED(status))
		ptrace(PTRACE_DETACH, tid, NULL, NULL);
}

static struct task *find_interrupted_task(void)
{
	each_task(task)
		if (task->interruption)
			return task;
	return NULL;
}

/* A task in a handler can only have stopped for a signal, or to die. */
void serve_lock_holders(void)
{
	int status;

	each_task(task) {
		if (task->interruption || !is_in_handler(task) ||
		    waitpid(task->tid, &status, __WALL | WNOHANG) <= 0)
			continue;
		if (WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_EXIT) {
			handle_stop(task, status >> 16, WSTOPSIG(status), 0);
			continue;
		}
		task->interruption = status ?: SIGKILL;
		finish_hit(task);
	}
}

void handle_status(pid_t tid, int status)
{
	int event = WIFSTOPPED(status) ? status >> 16 : 0;
	unsigned long other = 0;
	struct task *task;

	/* A thread's samples come before the handlers of its end. */
	samplers_serve();
	if (event)
		ptrace(PTRACE_GETEVENTMSG, tid, NULL, &other);
	task = event == PTRACE_EVENT_EXEC ? task_of_exec(tid, (pid_t)other) : task_find(tid);
	if (task && (!WIFSTOPPED(status) || event == PTRACE_EVENT_EXIT))
		end_task(task, status);
	else if (task)
		handle_stop(task, event, WSTOPSIG(status), (pid_t)other);
	else if (event == PTRACE_EVENT_STOP)
		task_arrived_early(tid);
	else if (WIFSTOPPED(status))
		ptrace(PTRACE_DETACH, tid, NULL, NULL);
	while ((task = find_interrupted_task()))
		end_task(task, task->interruption);
}
