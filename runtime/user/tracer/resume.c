// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel starts most system calls again after a stop. Others fail, or come back with half of
 * their work done. The tracer makes up for that.
 */
#include <errno.h>
#include <linux/major.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"
#include "runtime/user/common/run.h"

#define PTY_MASTER makedev(TTYAUX_MAJOR, 2) /* which tells the modes of the other end */

/* A transfer whose rest is under way. */
struct resumption {
	struct registers registers; /* as its first part left them */
	u64 trimmed;	    /* the address of a vector's entry that has been changed, or 0 */
	struct iovec entry; /* as it was */
};

/* A signal's handler would end the call before it came to use this. */
u64 put_below_stack(const struct task *task, struct registers *registers, const void *data,
		    size_t size)
{
	const u64 address = (*registers_sp(registers) - RED_ZONE - size) & -sizeof(u64);

	return memory_write(task->memory, address, data, size) ? address : 0;
}

/* Leaves out of a vector what has been done. Returns false if that is all of it. */
static bool trim_vector(const struct task *task, struct resumption *rest, u64 *vector, u64 *count,
			u64 done)
{
	struct iovec entry;

	for (; *count && memory_read(task->memory, *vector, &entry, sizeof(entry));
	     --*count, *vector += sizeof(entry)) {
		if (done >= entry.iov_len) {
			done -= entry.iov_len;
			continue;
		}
		rest->trimmed = *vector;
		rest->entry = entry;
		entry = (struct iovec){ (char *)entry.iov_base + done, entry.iov_len - done };
		return memory_write(task->memory, *vector, &entry, sizeof(entry));
	}
	return false;
}

/* What came with the data has gone with the first part. */
static bool trim_message(const struct task *task, struct resumption *rest,
			 struct registers *registers)
{
	u64 *address = registers_argument(registers, 1), vector, count;
	struct msghdr message;

	if (!memory_read(task->memory, *address, &message, sizeof(message)) ||
	    !put_below_stack(task, registers, &message, sizeof(message)))
		return false;
	vector = (u64)message.msg_iov;
	count = message.msg_iovlen;
	if (!trim_vector(task, rest, &vector, &count, registers_result(registers)))
		return false;
	message = (struct msghdr){ .msg_iov = (void *)vector, .msg_iovlen = count };
	*address = put_below_stack(task, registers, &message, sizeof(message));
	return true;
}

/* A datagram is whole as it is. */
static bool is_stream(const struct task *task, struct registers *registers)
{
	autofree char *path =
		xasprintf("/proc/%d/fd/%d", task->tid, (int)*registers_argument(registers, 0));
	char protocol[32] = "";

	return getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) > 0 &&
	       (strstr(protocol, "TCP") || streq(protocol, "UNIX-STREAM"));
}

static bool waits_for_all(const struct task *task, struct registers *registers, u64 flags)
{
	return (flags & (MSG_WAITALL | MSG_PEEK | MSG_TRUNC)) == MSG_WAITALL &&
	       is_stream(task, registers);
}

/* Another driver might take the request for one of its own. */
static bool is_terminal(dev_t device)
{
	autofree char *path =
		xasprintf("/sys/dev/char/%u:%u/subsystem/tty", major(device), minor(device));

	return major(device) == UNIX98_PTY_SLAVE_MAJOR ||
	       (device != PTY_MASTER && !access(path, F_OK));
}

/* How many bytes a read waits for, from a socket's low-water mark or a terminal's modes. */
static u64 least_to_read(struct task *task, struct registers *registers)
{
	const u64 fd = *registers_argument(registers, 0);
	autofree char *path = xasprintf("/proc/%d/fd/%d", task->tid, (int)fd);
	union {
		struct termios modes;
		struct {
			int mark;
			socklen_t size;
		};
	} answer = { .size = sizeof(int) };
	struct stat file;
	u64 at;

	_Static_assert(sizeof(answer) + sizeof(u64) <= ARGUMENT_ROOM, "the answer has no room");
	if (stat(path, &file) || !(is_stream(task, registers) || S_ISCHR(file.st_mode)))
		return 0;
	at = put_below_stack(task, registers, &answer, sizeof(answer));
	if (at && S_ISSOCK(file.st_mode) &&
	    !task_syscall_with(task, SYS_getsockopt,
			       (u64[6]){ fd, SOL_SOCKET, SO_RCVLOWAT, at, at + sizeof(int) }))
		return memory_read(task->memory, at, &answer, sizeof(answer)) ? answer.mark : 0;
	if (!at || !is_terminal(file.st_rdev) || task_syscall(task, SYS_ioctl, fd, TCGETS, at, 0) ||
	    !memory_read(task->memory, at, &answer, sizeof(answer)))
		return 0;
	return answer.modes.c_lflag & ICANON || answer.modes.c_cc[VTIME] ? 0 :
									   answer.modes.c_cc[VMIN];
}

/* The rest of such a read would otherwise wait for as much again. */
static bool trim_to_mark(struct task *task, struct registers *registers)
{
	const long number = registers_syscall(registers), done = registers_result(registers);
	u64 *size = registers_argument(registers, 2);

	if (!task->last_sleep.is_noted || (u64)done >= *size ||
	    !(number == SYS_read || (number == SYS_recvfrom && !*registers_argument(registers, 3))))
		return false;
	*size = MIN(*size, least_to_read(task, registers));
	return true;
}

/* For the calls that wait until all is done: changes the arguments to what is left, if any is. */
static bool trim_transfer(struct task *task, struct resumption *rest, struct registers *registers)
{
	const long number = registers_syscall(registers), done = registers_result(registers);
	u64 *buffer = registers_argument(registers, 1), *size = registers_argument(registers, 2);
	u64 *fourth = registers_argument(registers, 3);

	if (number == SYS_writev)
		return trim_vector(task, rest, buffer, size, done);
	if (number == SYS_sendmsg ||
	    (number == SYS_recvmsg && waits_for_all(task, registers, *size)))
		return trim_message(task, rest, registers);
	if (number == SYS_sendfile)
		return (u64)done < *fourth && (*fourth -= done);
	if (!(number == SYS_write || number == SYS_sendto ||
	      (number == SYS_recvfrom && waits_for_all(task, registers, *fourth)) ||
	      trim_to_mark(task, registers)) ||
	    (u64)done >= *size)
		return false;
	*buffer += done;
	*size -= done;
	return true;
}

static bool start_resumption(struct task *task, struct registers *registers)
{
	struct resumption rest = { .registers = *registers };

	if (task->resumption || !registers_are_native(registers) ||
	    !trim_transfer(task, &rest, registers))
		return false;
	task->resumption = memcpy(xzalloc(sizeof(rest)), &rest, sizeof(rest));
	task->calls_to_trace++;
	return true;
}

static bool is_noticed(const struct task *task, int signal)
{
	return signal && caught_signals(task->tid) & SIGNAL_BIT(signal);
}

bool finish_resumption(struct task *task, int signal)
{
	struct registers now, *first;
	long more;

	if (!task->resumption || !registers_get(task, &now))
		return false;
	more = registers_syscall(&now) < 0 ? 0 : registers_result(&now);
	if (signal ? !is_noticed(task, signal) : is_restart(more))
		return true;
	first = &task->resumption->registers;
	registers_set_result(first, registers_result(first) + MAX(more, 0));
	registers_set(task, first);
	if (task->resumption->trimmed)
		memory_write(task->memory, task->resumption->trimmed, &task->resumption->entry,
			     sizeof(struct iovec));
	free(task->resumption);
	task->resumption = NULL;
	task->calls_to_trace--;
	return true;
}

static bool must_start_again(struct task *task, struct registers *registers)
{
	const long number = registers_syscall(registers), result = registers_result(registers);

	if (result > 0)
		return start_resumption(task, registers);
	if (result == -ERESTART_RESTARTBLOCK)
		return !filters_allow(task->filters, SYS_restart_syscall, (u64[6]){});
	return result == -EINTR && number != SYS_close;
}

void hide_interruption(struct task *task)
{
	struct registers registers;
	const bool starts_again = registers_get(task, &registers) &&
				  registers_syscall(&registers) >= 0 &&
				  must_start_again(task, &registers);

	if (starts_again && registers_are_native(&registers))
		timeouts_note(task, &registers);
	task->last_sleep = (struct last_sleep){};
	if (!starts_again)
		return;
	registers_set_result(&registers, -ERESTARTNOHAND);
	registers_set(task, &registers);
}

static bool has_resumptions(void)
{
	each_task(task)
		if (task->resumption)
			return true;
	return false;
}

void await_resumptions(void)
{
	int status;
	pid_t tid;

	while (has_resumptions() && (tid = waitpid(-1, &status, __WALL)) > 0)
		handle_status(tid, status);
}
