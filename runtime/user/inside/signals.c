// SPDX-License-Identifier: GPL-2.0
/*
 * The program's handler might jump out of a hit, wait for long, or have hits of its own. So the
 * kernel is given a stub in its place, which puts a signal off if it has come during a hit. Which
 * signals are caught, and how, stays as it is; and the program is told of its own handlers.
 */
#include <asm/signal.h>
#include <linux/errno.h>

#include "runtime/user/inside/inside.h"

#define FAULTS                                                                                 \
	(SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | \
	 SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGSYS))

/* In the place of an error: this one only stands in for one that was put off. */
#define STAND_IN 0x536f6e64

static struct thread *look_up(enum thread_key kind, u64 key)
{
	struct thread *thread =
		load_acquire(&sonde_inside_process.threads[kind][thread_bucket(key)]);

	while (thread && load_relaxed(&thread->links[kind].key) != key)
		thread = load_acquire(&thread->links[kind].next);
	return thread;
}

/* A search goes astray if the thread that it has got to ends, and another has its place. */
struct thread *find_own_thread(void)
{
	struct thread *thread = NULL;

	for (int tries = 0; !thread && tries < 3; tries++) {
		if (may(MAY_READ_POINTER))
			thread = look_up(BY_POINTER, cpu_thread_pointer());
		if (!thread && may(MAY_ASK_TID))
			thread = look_up(BY_OWN_TID,
					 sonde_inside_syscall(__NR_gettid, 0, 0, 0, 0, 0));
	}
	return thread;
}

u64 signals_block(u64 signals)
{
	u64 old = signals;

	sonde_inside_syscall(__NR_rt_sigprocmask, SIG_BLOCK, (long)&signals, (long)&old,
			     sizeof(signals), 0);
	return signals & ~old;
}

u64 signals_block_all(void)
{
	return may(MAY_DEFER) ?
		       signals_block(~(FAULTS | SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))) :
		       0;
}

long signal_send(const struct thread *thread, int number)
{
	return sonde_inside_syscall(__NR_tgkill, thread->own_pid,
				    (long)thread->links[BY_OWN_TID].key, number, 0, 0);
}

static long set_action(long number, const struct signal_action *action, struct signal_action *old)
{
	return sonde_inside_syscall(__NR_rt_sigaction, number, (long)action, (long)old,
				    sizeof(action->mask), 0);
}

static u64 stub_of(u32 index)
{
	return (u64)sonde_inside_handler_stubs + (u64)index * STUB_SIZE;
}

static struct signal_info *find_put_off(struct thread *thread, int number)
{
	for (u32 i = 0; i < MAX_PUT_OFF; i++)
		if (thread->put_off[i].number == number)
			return &thread->put_off[i];
	return NULL;
}

/* A signal goes back to the end of its queue. So each before it gives its turn to the one before.
 */
static void keep_order(struct thread *thread, struct signal_info *info)
{
	struct signal_info *earlier = find_put_off(thread, info->number), later = *info;

	if (earlier) {
		*info = *earlier;
		*earlier = later.error == STAND_IN ? (struct signal_info){} : later;
	} else if (info->error == STAND_IN) {
		info->error = 0;
	}
}

static bool queue_again(struct thread *thread, const struct signal_info *info)
{
	const bool has_queue = info->number >= SIGRTMIN && !find_put_off(thread, info->number);
	struct signal_info *kept = has_queue ? find_put_off(thread, 0) : NULL;
	struct signal_info whole[3] = { *info };

	if (kept) {
		*kept = *info;
		whole->error = STAND_IN;
	}
	if (!sonde_inside_syscall(__NR_rt_tgsigqueueinfo, thread->own_pid,
				  (long)thread->links[BY_OWN_TID].key, info->number, (long)whole,
				  0))
		return true;
	if (kept)
		kept->number = 0;
	return false;
}

/* Has it come again once the hit is over. */
static bool put_off(struct thread *thread, int number, const struct signal_info *info, u32 index)
{
	const u64 handler = sonde_inside_process.handlers[index];
	struct signal_action action;

	if (handler & HANDLER_NESTS)
		signals_block(SIGNAL_BIT(number));
	if (handler & HANDLER_TAKES_INFO ? !queue_again(thread, info) : signal_send(thread, number))
		return false;
	if (handler & HANDLER_IS_RESET && !set_action(number, NULL, &action) && !action.handler) {
		action.handler = stub_of(index);
		set_action(number, &action, NULL);
	}
	__atomic_fetch_or(&thread->frame->held, SIGNAL_BIT(number), __ATOMIC_RELAXED);
	return true;
}

static bool may_be_fault(int number, const struct signal_info *info, u64 handler)
{
	return SIGNAL_BIT(number) & FAULTS && (!(handler & HANDLER_TAKES_INFO) || info->code > 0);
}

u64 inside_signalled(int number, struct signal_info *info, struct signal_context *context,
		     u32 index)
{
	const u64 handler = sonde_inside_process.handlers[index];
	struct thread *thread = tracer_is_gone() ? NULL : find_own_thread();

	context->pc = place_for_signal(context->pc, may_be_fault(number, info, handler));
	if (!thread)
		return handler & HANDLER_ADDRESS;
	if (thread->frame && may(MAY_DEFER) && !may_be_fault(number, info, handler) &&
	    put_off(thread, number, info, index)) {
		context->mask |= SIGNAL_BIT(number);
		return 0;
	}
	preemption_notice(thread, number, context);
	if (handler & HANDLER_TAKES_INFO)
		keep_order(thread, info);
	if ((u64)context - context->stack_start < context->stack_size) {
		thread->wary_start = context->stack_start;
		thread->wary_size = context->stack_size;
	}
	return handler & HANDLER_ADDRESS;
}

u64 handler_of(const struct signal_action *action)
{
	if (action->handler <= (u64)SIG_IGN || action->handler > HANDLER_ADDRESS)
		return 0;
	return action->handler | (action->flags & SA_SIGINFO ? HANDLER_TAKES_INFO : 0) |
	       (action->flags & SA_RESETHAND ? HANDLER_IS_RESET : 0) |
	       (action->flags & SA_NODEFER ? HANDLER_NESTS : 0);
}

/* An entry never changes, so a child that shares the memory may have handlers of its own. */
static void wrap(struct signal_action *action)
{
	const u64 handler = handler_of(action);

	for (u32 i = 0; handler && i < MAX_HANDLERS; i++) {
		u64 found = 0;

		if (__atomic_compare_exchange_n(&sonde_inside_process.handlers[i], &found, handler,
						false, __ATOMIC_RELEASE, __ATOMIC_RELAXED) ||
		    found == handler) {
			action->handler = stub_of(i);
			return;
		}
	}
}

/* The kernel reads an action before it looks at the signal's number, which shows a bad address. */
long signals_set_action(const u64 *registers)
{
	const long number = (long)call_argument(registers, 0),
		   size = (long)call_argument(registers, 3);
	const struct signal_action *given = (void *)call_argument(registers, 1);
	struct signal_action *old = (void *)call_argument(registers, 2), action;
	long result;
	u64 index;

	if (given && size == sizeof(action.mask) && set_action(0, given, NULL) == -EINVAL) {
		action = *given;
		wrap(&action);
		given = &action;
	}
	result = sonde_inside_syscall(__NR_rt_sigaction, number, (long)given, (long)old, size, 0);
	index = !result && old ? (old->handler - stub_of(0)) / STUB_SIZE : MAX_HANDLERS;
	if (index < MAX_HANDLERS)
		old->handler = sonde_inside_process.handlers[index] & HANDLER_ADDRESS;
	return result;
}
