// SPDX-License-Identifier: GPL-2.0
/* A system call that starts again after a stop gets what is left of its timeout. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/tracer/cpu.h"
#include "runtime/user/common/run.h"

#define NS_PER_US 1000
#define NS_PER_MS 1000000
#define LOOK_US 20
#define LOOK_PATIENCE_NS (20 * NS_PER_MS)
#define MEMO_MARK 0x6f6d656d5f706e73ULL

enum timeout_kind {
	TIMEOUT_MS,
	TIMEOUT_TIMESPEC,
	TIMEOUT_RECEIVING, /* the argument is a socket, which has the timeout */
	TIMEOUT_SENDING,
};

static const struct timed_call {
	long number;
	u32 argument;
	enum timeout_kind kind;
} timed_calls[] = {
	{ SYS_epoll_wait, 3, TIMEOUT_MS },	   { SYS_epoll_pwait, 3, TIMEOUT_MS },
	{ SYS_epoll_pwait2, 3, TIMEOUT_TIMESPEC }, { SYS_rt_sigtimedwait, 2, TIMEOUT_TIMESPEC },
	{ SYS_semtimedop, 3, TIMEOUT_TIMESPEC },   { SYS_io_getevents, 4, TIMEOUT_TIMESPEC },
	{ SYS_read, 0, TIMEOUT_RECEIVING },	   { SYS_readv, 0, TIMEOUT_RECEIVING },
	{ SYS_recvfrom, 0, TIMEOUT_RECEIVING },	   { SYS_recvmsg, 0, TIMEOUT_RECEIVING },
	{ SYS_recvmmsg, 0, TIMEOUT_RECEIVING },	   { SYS_accept, 0, TIMEOUT_RECEIVING },
	{ SYS_accept4, 0, TIMEOUT_RECEIVING },	   { SYS_write, 0, TIMEOUT_SENDING },
	{ SYS_writev, 0, TIMEOUT_SENDING },	   { SYS_sendto, 0, TIMEOUT_SENDING },
	{ SYS_sendmsg, 0, TIMEOUT_SENDING },	   { SYS_sendmmsg, 0, TIMEOUT_SENDING },
	{ SYS_sendfile, 0, TIMEOUT_SENDING },	   { SYS_connect, 0, TIMEOUT_SENDING },
};

/* Left below the stack of a thread that waits for a socket, for the next stop, in any run. */
struct memo {
	u64 mark;
	u64 sleep_count; /* as it will be then, unless the call has ended */
	u64 call_start;
};

static const struct timed_call *find_call(const struct registers *registers)
{
	for (size_t i = 0; i < ARRAY_SIZE(timed_calls); i++)
		if (timed_calls[i].number == registers_syscall(registers))
			return &timed_calls[i];
	return NULL;
}

/* That changes a register, which the kernel would have left as it was. */
static void shorten_argument(const struct task *task, struct registers *registers,
			     const struct timed_call *call, u64 call_start)
{
	u64 *timeout = registers_argument(registers, call->argument);
	struct timespec time;
	const s64 slept = (s64)(host_now_ns() - call_start);

	if (call->kind == TIMEOUT_MS) {
		*timeout = MAX((int)*timeout - slept / NS_PER_MS, 0);
	} else if (memory_read(task->memory, *timeout, &time, sizeof(time)) &&
		   time.tv_sec < INT_MAX) {
		time = timespec_of(MAX(time.tv_sec * SONDE_SECOND + time.tv_nsec - slept, 0));
		*timeout = put_below_stack(task, registers, &time, sizeof(time)) ?: *timeout;
	}
	registers_set(task, registers);
}

static u64 memo_address(struct registers *registers)
{
	return (*registers_sp(registers) - RED_ZONE - ARGUMENT_ROOM - sizeof(struct memo)) &
	       -sizeof(u64);
}

static u64 find_call_start(const struct task *task, struct registers *registers)
{
	struct memo memo;

	if (memory_read(task->memory, memo_address(registers), &memo, sizeof(memo)) &&
	    memo.mark == MEMO_MARK + task->tid && memo.sleep_count == sleep_count(task))
		return memo.call_start;
	return sleep_start(task);
}

static bool is_socket(const struct task *task, int fd)
{
	autofree char *path = xasprintf("/proc/%d/fd/%d", task->tid, fd);
	struct stat file;

	return !stat(path, &file) && S_ISSOCK(file.st_mode);
}

void timeouts_note(struct task *task, struct registers *registers)
{
	const struct timed_call *call = find_call(registers);
	const u64 argument = call ? *registers_argument(registers, call->argument) : 0;

	if (!call)
		return;
	if (call->kind >= TIMEOUT_RECEIVING) {
		if (is_socket(task, (int)argument))
			task->call_start = find_call_start(task, registers);
	} else if ((call->kind == TIMEOUT_MS ? (int)argument > 0 : argument) &&
		   !registers_need_argument(task, registers, call->argument)) {
		task->call_start = sleep_start(task);
	}
}

static char *traffic_classes(pid_t tid)
{
	autofree char *path = xasprintf("/proc/%d/cgroup", tid);
	STRBUF(text);
	STRBUF(classes);

	file_read(path, &text, MIB);
	for (const char *at = strbuf_str(&text); (at = strstr(at, ":net_")); at++)
		strbuf_addf(&classes, "%.*s", (int)strcspn(at, "\n"), at);
	return xstrdup(strbuf_str(&classes));
}

/* The kernel puts a socket into the classes of whoever last received it. */
static int copy_socket(const struct task *task, int theirs)
{
	autofree char *own = traffic_classes(getpid()), *other = traffic_classes(task->tid);

	return streq(own, other) ? descriptor_copy(task, theirs) : -1;
}

/* Returns the socket's own timeout, or nothing if it has been left alone. */
static struct timeval shorten_option(int socket, int option, u64 call_start)
{
	struct timeval own = {}, rest;
	socklen_t size = sizeof(own);
	s64 ns;

	if (getsockopt(socket, SOL_SOCKET, option, &own, &size) || !timerisset(&own) ||
	    own.tv_sec >= INT_MAX)
		return (struct timeval){};
	ns = own.tv_sec * SONDE_SECOND + own.tv_usec * NS_PER_US -
	     (s64)(host_now_ns() - call_start);
	ns = MAX(ns, NS_PER_US);
	rest = (struct timeval){ ns / SONDE_SECOND, ns % SONDE_SECOND / NS_PER_US };
	return setsockopt(socket, SOL_SOCKET, option, &rest, size) ? (struct timeval){} : own;
}

static bool is_ready(int socket, bool sends)
{
	return poll(&(struct pollfd){ .fd = socket, .events = sends ? POLLOUT : POLLIN }, 1, 0);
}

/*
 * The kernel reads a socket's timeout as a call starts, so it is short only until the thread
 * sleeps. That is not risked if the call might end at once, since the next one would get it too.
 */
static long enter_socket_call(struct task *task, struct registers *registers, int request,
			      u64 call_start)
{
	const bool sends = find_call(registers)->kind == TIMEOUT_SENDING;
	const int option = sends ? SO_SNDTIMEO : SO_RCVTIMEO;
	const u64 sleeps = sleep_count(task), deadline = host_now_ns() + LOOK_PATIENCE_NS;
	const struct memo memo = { MEMO_MARK + task->tid, sleeps + 2, call_start };
	autoclose int socket = copy_socket(task, (int)*registers_argument(registers, 0));
	struct timeval own = {};
	long error;

	if (socket >= 0 && sleeps && !pending_signals(task->tid) &&
	    (registers_syscall(registers) == SYS_connect || !is_ready(socket, sends)) &&
	    memory_write(task->memory, memo_address(registers), &memo, sizeof(memo)))
		own = shorten_option(socket, option, call_start);
	error = task_ptrace(task, request, NULL, 0);
	if (!timerisset(&own))
		return error;
	while (!error && sleep_count(task) == sleeps && host_now_ns() < deadline)
		usleep(LOOK_US);
	setsockopt(socket, SOL_SOCKET, option, &own, sizeof(own));
	return error;
}

long task_go_on(struct task *task, int request, int signal)
{
	const u64 call_start = task->call_start;
	struct registers registers;
	const struct timed_call *call =
		call_start && registers_get(task, &registers) ? find_call(&registers) : NULL;
	const long result = call ? registers_result(&registers) : 0;

	task->call_start = 0;
	if (!call || !(is_restart(result) || result == -ENOSYS))
		return task_ptrace(task, request, NULL, signal);
	if (is_restart(result) && !signal && request != PTRACE_DETACH &&
	    (request == PTRACE_SYSCALL || task->was_used))
		task->call_start = call_start; /* it stops once more before the call */
	else if (call->kind < TIMEOUT_RECEIVING)
		shorten_argument(task, &registers, call, call_start);
	else if (!signal)
		return enter_socket_call(task, &registers, request, call_start);
	return task_ptrace(task, request, NULL, signal);
}
