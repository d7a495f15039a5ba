// SPDX-License-Identifier: GPL-2.0
/*
 * Waits for a lock, in place of core's lock.c. A handler can be interrupted or preempted with its
 * locks held, and one that then waited for them would keep it from going on. Such a hit gives way
 * before it has touched a global: the agent tries its own again, and any other is counted.
 */
#include "runtime/bpf/inside/lock.h"

#include "runtime/bpf/inside/preempt.h"

/* The waiter that is next may be held up itself. */
#define SPINS_BEFORE_JUMPING_QUEUE 256
/* For the agent's handlers, which run with interrupts off. */
#define TIMER_PATIENCE_NS 200000
/*
 * For a holder that has been interrupted or preempted. What has come on top of it may be waiting
 * for a lock of the kernel's, which the waiter's CPU holds. A plain thread can afford to wait
 * longer.
 */
#define STALL_PATIENCE_NS 4000000
#define THREAD_PATIENCE_NS 200000000

static struct context *context_of_holder(const struct lock *lock, u32 holder)
{
	const struct sonde_cpu *owner =
		(const void *)((const char *)lock - offsetof(struct sonde_cpu, lock));

	return holder == LOCK_OWN_CPU ? owner->host : THE_RUN->cpus[holder - LOCK_OWN_CPU - 1].host;
}

static bool is_held_beneath(const struct lock *lock, const struct context *context)
{
	u32 holder = load_relaxed(&lock->held);

	return holder && context_of_holder(lock, holder)->processor == context->processor;
}

bool memory_is_within_reach(const struct context *context)
{
	return context->can_wait || (!is_held_beneath(&THE_RUN->pool.lock, context) &&
				     !is_held_beneath(&THE_RUN->litter_lock, context));
}

/* As opposed to slow, or on a virtual CPU that is not running. */
static bool is_held_up(const struct context *holder)
{
	u64 task = FIELD(bpf_per_cpu(VARIABLE(runqueues), holder->processor), rq, curr);
	u64 count = preempt_count_of(holder->processor),
	    stack = load_relaxed(&holder->kernel_stack);

	if (!stack || holder->kind == CONTEXT_OF_TIMERS)
		return false;
	/* At sched_switch, the runqueue has the next task already. */
	if (!FIELD(task, task_struct, on_cpu))
		return false;
	if (is_same_stack(stack, FIELD(task, task_struct, stack)))
		return count & (HARDIRQS | SERVING_SOFTIRQ);
	return !(count & INTERRUPTS) || (count & HARDIRQS && count & SERVING_SOFTIRQ);
}

/* A tracepoint or a kprobe turns preemption off once by itself. */
static bool is_plain_thread(const struct context *context)
{
	return context->can_wait || (preempt_count() & (PREEMPT_DEPTH | INTERRUPTS)) <= 1;
}

static OUT_OF_LINE bool must_give_way(const struct lock *lock, const struct context *context,
				      u64 waited_ns)
{
	u32 holder = load_relaxed(&lock->held);

	if (!holder || lock == &THE_RUN->pool.lock)
		return false;
	if (is_held_beneath(lock, context) && !context->can_wait)
		return true;
	if (context->kind == CONTEXT_OF_TIMERS)
		return waited_ns > TIMER_PATIENCE_NS;
	return waited_ns > STALL_PATIENCE_NS &&
	       (waited_ns > THREAD_PATIENCE_NS || !is_plain_thread(context)) &&
	       is_held_up(context_of_holder(lock, holder));
}

/* A handler that has its own locks goes on without this one, which was for tidying up. */
static void give_way(struct context *context)
{
	struct sonde_ctx *c = &context->cpu->ctx;

	if (c->locked)
		return;
	if (context->kind == CONTEXT_OF_TIMERS) {
		ring_abandon_batch(&context->cpu->ring);
		context->must_retry = true;
	} else {
		sonde_lose(c, SONDE_LOST_REENTRY);
	}
	c->error = SONDE_ERROR_ABORT;
}

bool sonde_lock_wait(struct lock *lock, u32 holder, struct patience *patience)
{
	struct context *context = context_of_holder(lock, holder);
	u64 start = host_now_ns();
	bool is_next = false, taken = false;

	for (u32 spins = 0; !taken; spins++) {
		is_next = is_next ||
			  (!load_relaxed(&lock->claimed) && lock_word_try(&lock->claimed, holder));
		taken = (is_next || spins > SPINS_BEFORE_JUMPING_QUEUE) &&
			!load_relaxed(&lock->held) && lock_word_try(&lock->held, holder);
		if (!taken && must_give_way(lock, context, host_now_ns() - start)) {
			give_way(context);
			break;
		}
		if (!taken && sonde_out_of_patience(patience))
			break;
	}
	if (is_next)
		store_release(&lock->claimed, 0);
	return taken;
}
