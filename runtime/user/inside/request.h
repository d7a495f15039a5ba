/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracer is not attached while a program runs. A thread that needs it leaves a request in the
 * shared memory, and waits for the answer.
 */
#ifndef SONDE_USER_INSIDE_REQUEST_H
#define SONDE_USER_INSIDE_REQUEST_H

#include <asm/prctl.h>
#include <asm/unistd.h>

#include "runtime/core/base.h"

enum request_kind {
	/* These stand in for system calls. The first argument is where the answer goes. */
	REQUEST_IDENTIFY,
	REQUEST_USAGE,
	REQUEST_PARENT_NAME,
	REQUEST_READ,  /* from, size */
	REQUEST_WRITE, /* likewise */
	REQUEST_RAISE, /* only the signals, as a set */
	/* For the rest, the tracer stops the thread. */
	REQUEST_MAP_SHARED,
	REQUEST_MAP_CALLS,
	REQUEST_LINKER,
	REQUEST_LOCK_MEMORY, /* mlockall(), with these flags, for all but what is ours */
	REQUEST_TRACE_CALL,  /* through the system call of this number, which it is about to make */
};

/* The answer to REQUEST_LOCK_MEMORY, if the thread is to make the call itself. */
#define REQUEST_DECLINED 1

enum request_state {
	REQUEST_IDLE,
	REQUEST_ASKED,
	REQUEST_TAKEN,
	REQUEST_DONE,
};

struct request {
	u32 tid; /* whose this is, or 0 */
	u32 state;
	u32 kind;
	u64 arguments[3];
	s64 result;
} CACHE_ALIGNED;

#define N_REQUESTS 64

struct mailbox {
	u32 bell; /* a futex that counts them */
	struct request requests[N_REQUESTS];
};

#define PRCTL_SET_SECCOMP 22
#define ARCH_ENABLE_SHADOW_STACK 0x5001

/* The system calls that make or end threads and programs, or change what hits may do. */
static inline bool must_trace_call(long number, u64 first_argument)
{
	switch (number) {
	case __NR_clone:
	case __NR_clone3:
	case __NR_fork:
	case __NR_vfork:
	case __NR_execve:
	case __NR_execveat:
	case __NR_exit:
	case __NR_exit_group:
	case __NR_seccomp:
		return true;
	case __NR_prctl:
		return (u32)first_argument == PRCTL_SET_SECCOMP;
	case __NR_arch_prctl:
		return (u32)first_argument == ARCH_SET_FS ||
		       (u32)first_argument == ARCH_ENABLE_SHADOW_STACK;
	default:
		return false;
	}
}

static inline bool is_watched_call(long number)
{
	return number == __NR_rt_sigaction || number == __NR_mlockall || number == __NR_prctl ||
	       must_trace_call(number, ARCH_SET_FS);
}

#endif
