// SPDX-License-Identifier: GPL-2.0
/* The asking side of request.h. */
#include <linux/errno.h>
#include <linux/futex.h>
#include <linux/time_types.h>

#include "runtime/user/inside/inside.h"

#define CHECK_PERIOD_NS 100000000

static void idle(void)
{
	if (may(MAY_YIELD))
		sonde_inside_syscall(__NR_sched_yield, 0, 0, 0, 0, 0);
	else
		cpu_pause();
}

static struct request *take_request(struct mailbox *mailbox, u32 tid)
{
	for (u32 i = 0; !tracer_is_gone(); i++) {
		struct request *request = &mailbox->requests[i % N_REQUESTS];
		u32 vacant = 0;

		if (!load_relaxed(&request->tid) &&
		    __atomic_compare_exchange_n(&request->tid, &vacant, tid, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return request;
		if (i % N_REQUESTS == N_REQUESTS - 1)
			idle();
	}
	return NULL;
}

/* A sleep would show in the very numbers that some requests ask for. */
static bool await_answer(struct request *request, bool may_sleep)
{
	const struct __kernel_timespec timeout = { .tv_nsec = CHECK_PERIOD_NS };

	for (u32 state; (state = load_acquire(&request->state)) != REQUEST_DONE;) {
		if (tracer_is_gone())
			return false;
		if (may_sleep && may(MAY_WAIT))
			sonde_inside_syscall(__NR_futex, (long)&request->state, FUTEX_WAIT, state,
					     (long)&timeout, 0);
		else
			idle();
	}
	return true;
}

long ask_tracer(struct thread *thread, enum request_kind kind, u64 a, u64 b, u64 c)
{
	struct mailbox *mailbox = &thread->shared->mailbox;
	struct request *request = take_request(mailbox, thread->tid);
	const bool stops_thread = kind >= REQUEST_MAP_SHARED;
	const u64 start = stops_thread && thread->sched.seen ? host_now_ns() : 0;
	long result;

	if (!request)
		return -ESRCH;
	request->kind = kind;
	request->arguments[0] = a;
	request->arguments[1] = b;
	request->arguments[2] = c;
	store_release(&request->state, REQUEST_ASKED);
	__atomic_fetch_add(&mailbox->bell, 1, __ATOMIC_SEQ_CST);
	if (may(MAY_WAIT))
		sonde_inside_syscall(__NR_futex, (long)&mailbox->bell, FUTEX_WAKE, 1, 0, 0);
	if (!await_answer(request, stops_thread))
		return -ESRCH;
	result = request->result;
	store_relaxed(&request->state, REQUEST_IDLE);
	store_release(&request->tid, 0);
	/* The program is not blocked while it waits for us. */
	if (start)
		thread->sched.lag += host_now_ns() - start;
	return result;
}
