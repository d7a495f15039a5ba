// SPDX-License-Identifier: GPL-2.0
/* A hit, from its trampoline or its thunk to core. */
#include <asm/unistd.h>
#include <linux/futex.h>

#include "runtime/core/host.h"
#include "runtime/core/nest.h"
#include "runtime/user/inside/inside.h"

#define SPINS_PER_YIELD 128

/* The holder of a lock may have been preempted. */
void host_relax(void)
{
	struct thread *thread = this_thread();

	if (++thread->spins % SPINS_PER_YIELD) {
		__builtin_ia32_pause();
		return;
	}
	if (thread->while_waiting)
		thread->while_waiting();
	sonde_inside_syscall(__NR_sched_yield, 0, 0, 0, 0, 0);
}

static ALWAYS_INLINE bool try_seat(struct seat *seat)
{
	return !__atomic_exchange_n(&seat->taken, 1, __ATOMIC_ACQUIRE);
}

static OUT_OF_LINE struct seat *find_seat(struct thread *thread)
{
	struct inside_run *shared = thread->shared;

	while (sonde_run_is_live(shared->run) && !(*thread->tracer & FUTEX_OWNER_DIED)) {
		struct seat *seat;

		thread->seat = (thread->seat + 1) % shared->n_seats;
		seat = &shared->seats[thread->seat];
		if (!load_relaxed(&seat->taken) && try_seat(seat))
			return seat;
		host_relax();
	}
	return NULL;
}

/* Nothing here touches the program's stack, so another process can finish it if this one dies. */
static ALWAYS_INLINE bool fire(struct thread *thread, const struct sonde_site *site, void *entry,
			       bool at_call)
{
	const struct sonde_hit hit = {
		.site = site,
		.regs = thread->registers,
		.entry = entry,
		.stack_end = (u64)thread - AREA_STACK_SIZE,
	};
	struct seat *seat = &thread->shared->seats[thread->seat];
	bool completed = false;

	store_relaxed(&thread->seated, true);
	interrupt_fence();
	if (likely(try_seat(seat)) || (seat = find_seat(thread))) {
		if (at_call)
			completed = sonde_hit_entry(seat->cpu, &hit);
		else
			sonde_hit(seat->cpu, &hit);
		store_release(&seat->taken, 0);
	}
	interrupt_fence();
	store_relaxed(&thread->seated, false);
	interrupt_fence();
	if (unlikely(load_relaxed(&thread->remote) == DEAD_PROCESS))
		sonde_inside_syscall(__NR_exit_group, 0, 0, 0, 0, 0);
	return completed;
}

static ALWAYS_INLINE void await_return(struct thread *thread, const struct sonde_site *site)
{
	struct call *call = call_take(thread);

	if (unlikely(!call))
		sonde_run_lose(thread->shared->run, SONDE_LOST_USER_RETURNS, 1);
	else if (site->entry_handler == SONDE_NO_HANDLER || fire(thread, site, call->entry, true))
		call_start(thread, call, (u64 *)thread->registers[REGISTER_SP], site);
	else
		call_release(thread, call);
}

/*
 * A backtrace reads its own return address first. Only by the time that its callback asks about a
 * frame can that be replaced, to learn of its end.
 */
static void await_end_of_walk(struct thread *thread, const u64 *sp)
{
	u64 *slot = thread->walk_slot, caller;
	struct call *call;

	thread->walk_slot = NULL;
	if (slot <= sp || !host_read(&caller, (u64)slot, sizeof(caller), true) ||
	    caller != thread->walk_caller)
		return;
	call = call_take(thread);
	if (call)
		call_start(thread, call, slot, NULL);
}

static OUT_OF_LINE void run_hook(struct thread *thread, enum hook hook)
{
	u64 *sp = (u64 *)thread->registers[REGISTER_SP];

	switch (hook) {
	case HOOK_LINKER:
		sonde_inside_notify(sonde_inside_syscall(__NR_getpid, 0, 0, 0, 0, 0),
				    sonde_inside_syscall(__NR_gettid, 0, 0, 0, 0, 0));
		break;
	case HOOK_UNWIND:
		calls_suspend(thread, (u64)sp);
		break;
	case HOOK_CATCH:
		if (sonde_run_is_live(thread->shared->run))
			sonde_nest_unwound(thread->shared->run, thread->tid, (u64)sp);
		calls_resume(thread, (u64)sp);
		break;
	case HOOK_WALK:
		calls_suspend(thread, (u64)sp);
		thread->walk_slot = sp;
		thread->walk_caller = *sp;
		break;
	default:
		await_end_of_walk(thread, sp);
	}
}

static ALWAYS_INLINE bool has_counters(const struct thread *thread)
{
	return thread->counts.wanted;
}

void inside_entered(struct thread *thread, struct frame *frame)
{
	const struct probe *probe = *(const struct probe **)(frame->back - PROBE_DISTANCE);
	const struct sonde_site *const *returns = probe->sites + probe->n_calls;
	/* Asked first, so that a call which the run just missed has no return either. */
	bool wants_return = probe->n_returns && sonde_run_is_live(thread->shared->run);

	thread->registers[REGISTER_SP] = (u64)(frame + 1) + RED_ZONE;
	thread->registers[REGISTER_PC] = probe->address;
	if (unlikely(has_counters(thread)))
		counters_pause(thread);
	for (u32 i = 0; i < probe->n_calls; i++)
		if (site_is_for(probe->sites[i], thread->pid))
			fire(thread, probe->sites[i], NULL, false);
	/* The last one to take the return address is the first to see the return. */
	for (u32 i = probe->n_returns; wants_return && i--;)
		if (site_is_for(returns[i], thread->pid))
			await_return(thread, returns[i]);
	if (unlikely(probe->hook))
		run_hook(thread, probe->hook);
	if (unlikely(has_counters(thread)))
		counters_resume(thread);
}

void inside_returned(struct thread *thread, struct frame *frame)
{
	struct call *call = call_of(thread, frame->back);

	thread->registers[REGISTER_SP] = (u64)(frame + 1);
	thread->registers[REGISTER_PC] = call->caller;
	thread->resume = call->resume;
	if (unlikely(has_counters(thread)))
		counters_pause(thread);
	if (unlikely(!call->site))
		calls_resume(thread, 0);
	else if (likely(!(*thread->tracer & FUTEX_OWNER_DIED)))
		fire(thread, call->site, call->entry, false);
	call_release(thread, call);
	if (unlikely(has_counters(thread)))
		counters_resume(thread);
}
