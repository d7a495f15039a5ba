// SPDX-License-Identifier: GPL-2.0
/* Gives a task a descriptor of the tracer's, through a pair of sockets that the task makes. */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/user/tracer/tracer.h"

#ifndef PIDFD_THREAD
#define PIDFD_THREAD O_EXCL
#endif

/* An empty datagram with one descriptor. */
struct parcel {
	struct msghdr message;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct parcel parcel_at(u64 address)
{
	return (struct parcel){
		.message.msg_control = (void *)(address + offsetof(struct parcel, control)),
		.message.msg_controllen = CMSG_SPACE(sizeof(int)),
	};
}

/* Where a pidfd can stand only for a process, the thread may have other descriptors than that. */
int descriptor_copy(const struct task *task, int theirs)
{
	autofree char *path = xasprintf("/proc/%d/fd/%d", task->tid, theirs);
	autoclose int pidfd = (int)syscall(SYS_pidfd_open, task->tid, PIDFD_THREAD);
	autoclose int fd = -1;
	struct stat wanted, got;

	if (pidfd < 0)
		pidfd = (int)syscall(SYS_pidfd_open, task->pid, 0);
	if (pidfd >= 0)
		fd = (int)syscall(SYS_pidfd_getfd, pidfd, theirs, 0);
	if (fd < 0 || stat(path, &wanted) || fstat(fd, &got))
		return -errno;
	return got.st_dev == wanted.st_dev && got.st_ino == wanted.st_ino ? take_fd(&fd) : -EBADF;
}

static long send_descriptor(const struct task *task, int their_socket, int fd)
{
	autoclose int socket = descriptor_copy(task, their_socket);
	struct parcel parcel;
	struct cmsghdr *header = (void *)parcel.control;

	if (socket < 0)
		return socket;
	parcel = parcel_at((u64)&parcel);
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	return sendmsg(socket, &parcel.message, MSG_DONTWAIT) < 0 ? -errno : 0;
}

static long receive_descriptor(struct task *task, int their_socket, u64 scratch)
{
	struct parcel parcel = parcel_at(scratch);
	long result;
	int fd;

	memory_write(task->memory, scratch, &parcel, sizeof(parcel));
	result = task_syscall(task, SYS_recvmsg, their_socket, scratch,
			      MSG_DONTWAIT | MSG_CMSG_CLOEXEC, 0);
	if (result < 0)
		return result;
	if (!memory_read(task->memory, scratch, &parcel, sizeof(parcel)))
		return -ESRCH;
	if (parcel.message.msg_flags & MSG_CTRUNC || !parcel.message.msg_controllen)
		return -EMFILE;
	memcpy(&fd, CMSG_DATA((struct cmsghdr *)parcel.control), sizeof(fd));
	return fd;
}

long descriptor_give(struct task *task, int fd)
{
	const u64 scratch = PROCESS_FIELD(scratch);
	long result =
		task_syscall(task, SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, scratch);
	int pair[2];

	if (result < 0)
		return result;
	if (!memory_read(task->memory, scratch, pair, sizeof(pair)))
		return -ESRCH;
	result = send_descriptor(task, pair[0], fd);
	task_syscall(task, SYS_close, pair[0], 0, 0, 0);
	result = result ?: receive_descriptor(task, pair[1], scratch);
	task_syscall(task, SYS_close, pair[1], 0, 0, 0);
	return result;
}
