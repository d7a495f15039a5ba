// SPDX-License-Identifier: GPL-2.0
/*
 * A call that jumps to unknown code returns through a stub. Each return address has a stub of its
 * own for good, so the program goes on rightly whatever becomes of its stack, or of the run. Only
 * the unwinder must not meet one, and for its sake a thread lists where it has put them.
 */
#include "runtime/core/stacks/user_stack.h"
#include "runtime/user/inside/inside.h"

#define MAX_TRIES 256

u64 sonde_inside_callers[MAX_CALLERS];

u64 true_caller(u64 address)
{
	u64 index = (address - (u64)sonde_inside_caller_stubs) / STUB_SIZE;

	return unlikely(index < MAX_CALLERS) ? sonde_inside_callers[index] : address;
}

/* Returns 0 without room. */
static u64 stub_for(u64 caller)
{
	for (u64 i = scramble(caller), end = i + MAX_TRIES; i != end; i++) {
		u64 *entry = &sonde_inside_callers[i % MAX_CALLERS], found = load_relaxed(entry);

		if ((!found && __atomic_compare_exchange_n(entry, &found, caller, false,
							   __ATOMIC_RELEASE, __ATOMIC_RELAXED)) ||
		    found == caller)
			return (u64)sonde_inside_caller_stubs + i % MAX_CALLERS * STUB_SIZE;
	}
	return 0;
}

/* The stack may have been unmapped. */
static bool holds(const struct leap *leap, u64 wanted)
{
	u64 address;

	return host_read(&address, (u64)leap->slot, sizeof(address), true) && address == wanted;
}

static void drop(struct thread *thread, u32 index)
{
	thread->n_suspended -= thread->leaps[index].is_suspended;
	thread->leaps[index] = thread->leaps[--thread->n_leaps];
}

void leap_end(struct thread *thread, const u64 *slot)
{
	for (u32 i = thread->n_leaps; i--;) {
		if (thread->leaps[i].slot == slot) {
			drop(thread, i);
			return;
		}
	}
}

bool leap_start(struct thread *thread, u64 *slot)
{
	const u64 stub = stub_for(*slot);

	/* One that a longjmp() has left may have been here. */
	leap_end(thread, slot);
	for (u32 i = thread->n_leaps == MAX_LEAPS ? MAX_LEAPS : 0; i--;)
		if (!thread->leaps[i].is_suspended &&
		    !holds(&thread->leaps[i], thread->leaps[i].stub))
			drop(thread, i);
	if (!stub || thread->n_leaps == MAX_LEAPS)
		return false;
	thread->leaps[thread->n_leaps++] = (struct leap){ slot, stub, false };
	*slot = stub;
	return true;
}

/* A coroutine that has moved to another thread may be using its slot for something else by now. */
static bool swap(const struct leap *leap, u64 old, u64 new)
{
	return holds(leap, old) && __atomic_compare_exchange_n(leap->slot, &old, new, false,
							       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static bool put_back(const struct leap *leap)
{
	return swap(leap, leap->stub, true_caller(leap->stub));
}

void leaps_suspend(struct thread *thread, u64 sp)
{
	thread->thrown_from = thread->n_suspended ? MIN(thread->thrown_from, sp) : sp;
	for (u32 i = thread->n_leaps; i--;) {
		struct leap *leap = &thread->leaps[i];

		if (leap->is_suspended)
			continue;
		leap->is_suspended = put_back(leap);
		thread->n_suspended += leap->is_suspended;
		if (!leap->is_suspended)
			drop(thread, i);
	}
}

void leaps_resume(struct thread *thread, u64 sp)
{
	for (u32 i = thread->n_leaps; thread->n_suspended && i--;) {
		struct leap *leap = &thread->leaps[i];
		const u64 slot = (u64)leap->slot;

		if (!leap->is_suspended)
			continue;
		leap->is_suspended = false;
		thread->n_suspended--;
		if ((slot >= thread->thrown_from && slot <= sp) ||
		    !swap(leap, true_caller(leap->stub), leap->stub))
			drop(thread, i);
	}
}

/* Nothing tells when a backtrace is over. */
void leaps_give_up(struct thread *thread, u64 lowest, u64 highest)
{
	for (u32 i = thread->n_leaps; i--;) {
		const u64 slot = (u64)thread->leaps[i].slot;

		if (thread->leaps[i].is_suspended || slot < lowest || slot > highest)
			continue;
		if (put_back(&thread->leaps[i]))
			sonde_run_lose(thread->shared->run, SONDE_LOST_LEAPS, 1);
		drop(thread, i);
	}
}

/* The handler may be running in another process, or for a sample. */
u64 host_displaced_return(u64 sp)
{
	u64 stub, index, caller;

	if (!host_read(&stub, return_slot(sp), sizeof(stub), true))
		return 0;
	index = (stub - (u64)sonde_inside_caller_stubs) / STUB_SIZE;
	if (index >= MAX_CALLERS)
		return 0;
	if (!host_read(&caller, (u64)&sonde_inside_callers[index], sizeof(caller), true))
		return SONDE_CALLER_UNKNOWN;
	return caller;
}
