// SPDX-License-Identifier: GPL-2.0
/*
 * Waits for a lock, in place of core's lock.c. A handler can be interrupted or preempted with its
 * locks held, and one that then waited for them would keep it from going on. Such a hit gives way
 * before it has touched a global: the agent tries its own again, and any other is counted.
 */
#include "runtime/bpf/inside/lock.h"

/* The waiter that is next may be held up itself. */
#define SPINS_BEFORE_JUMPING_QUEUE 256
/* For the agent's handlers, which run with interrupts off. */
#define TIMER_PATIENCE_NS 200000
/* Two hits may each have come on top of the one that the other waits for. */
#define NESTED_PATIENCE_NS 20000000
#define PREEMPTING_PATIENCE_NS 200000000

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

static bool is_nested(const struct context *context)
{
	const struct context *first;

	if (context->kind != CONTEXT_SPARE || context->processor >= SETTING(n_processors))
		return false;
	first = THE_RUN->cpus[context->processor].host;
	return load_relaxed(&first->kernel_stack);
}

static bool must_give_way(const struct lock *lock, const struct context *context, u64 waited_ns)
{
	if (lock == &THE_RUN->pool.lock)
		return false;
	if (is_held_beneath(lock, context))
		return !context->can_wait || waited_ns > PREEMPTING_PATIENCE_NS;
	if (context->kind == CONTEXT_OF_TIMERS)
		return waited_ns > TIMER_PATIENCE_NS;
	return !context->can_wait && waited_ns > NESTED_PATIENCE_NS && is_nested(context);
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
