// SPDX-License-Identifier: GPL-2.0
/*
 * Unfinished calls. Each has a thunk of its own to return to, so it is found again in any order, on
 * any stack and in any thread. One that never returns, as after a longjmp(), is swept up when room
 * runs out.
 */
#include "runtime/core/host.h"
#include "runtime/user/inside/inside.h"

static ALWAYS_INLINE struct call *nth_call(const struct thread *thread, u32 n)
{
	return (struct call *)(thread->calls + (u64)n * thread->shared->call_size);
}

static ALWAYS_INLINE u64 own_area(const struct thread *thread)
{
	return (u64)thread - AREA_THREAD;
}

static ALWAYS_INLINE bool is_thunk(const struct thread *thread, u64 address)
{
	return address - thunk_of(own_area(thread), 0) < (u64)thread->n_calls * THUNK_SIZE;
}

struct call *call_of(const struct thread *thread, u64 address)
{
	u64 area = area_of(thread->shared, address);
	u64 n = (address - thunk_of(area, 0)) / THUNK_SIZE;
	struct thread *owner = (struct thread *)(area + AREA_THREAD);

	return (struct call *)(owner->calls + n * thread->shared->call_size);
}

/* Where a return address really leads, if it is one of this thread's thunks. */
static u64 true_return_address(const struct thread *thread, u64 address)
{
	return is_thunk(thread, address) ? call_of(thread, address)->caller : address;
}

/* The stack may have been unmapped. */
static u64 slot_contents(const struct call *call)
{
	u64 address;

	return host_read(&address, (u64)call->slot, sizeof(address), true) ? address : 0;
}

static bool can_return(const struct thread *thread, const struct call *call)
{
	u64 address = call->slot ? slot_contents(call) : 0;

	for (u32 links = 0; is_thunk(thread, address) && links < MAX_CALLS; links++) {
		if (call_of(thread, address) == call)
			return true;
		address = call_of(thread, address)->resume;
	}
	return false;
}

static OUT_OF_LINE void make_room(struct thread *thread)
{
	if (thread->n_calls < MAX_CALLS) {
		call_release(thread, nth_call(thread, thread->n_calls++));
		return;
	}
	if (thread->n_suspended || (thread->sweep_delay && thread->sweep_delay--))
		return;
	for (u32 i = 0; i < MAX_CALLS; i++)
		if (!can_return(thread, nth_call(thread, i)))
			call_release(thread, nth_call(thread, i));
	/* Deep recursion must not pay for a sweep at each call. */
	if (!thread->free_calls)
		thread->sweep_delay = MAX_CALLS;
}

struct call *call_take(struct thread *thread)
{
	struct call *call;

	if (unlikely(!thread->free_calls))
		make_room(thread);
	call = thread->free_calls;
	if (call)
		thread->free_calls = call->next_free;
	return call;
}

void call_start(struct thread *thread, struct call *call, u64 *slot, const struct sonde_site *site)
{
	u32 n = (u32)((char *)call - thread->calls) / thread->shared->call_size;

	call->resume = *slot;
	call->caller = true_return_address(thread, call->resume);
	call->site = site;
	call->slot = slot;
	*slot = thunk_of(own_area(thread), n);
}

/* Another thread's call is left for that thread to sweep up. */
void call_release(struct thread *thread, struct call *call)
{
	store_release(&call->slot, NULL);
	if (unlikely(area_of(thread->shared, (u64)call) != own_area(thread)))
		return;
	call->next_free = thread->free_calls;
	thread->free_calls = call;
}

void calls_suspend(struct thread *thread, u64 sp)
{
	thread->thrown_from = thread->n_suspended ? MIN(thread->thrown_from, sp) : sp;
	for (u32 i = 0; i < thread->n_calls; i++) {
		struct call *call = nth_call(thread, i);

		if (!call->slot || slot_contents(call) != thunk_of(own_area(thread), i))
			continue;
		*call->slot = call->caller;
		call->suspended = true;
		thread->n_suspended++;
	}
}

void calls_resume(struct thread *thread, u64 sp)
{
	for (u32 i = 0; thread->n_suspended && i < thread->n_calls; i++) {
		struct call *call = nth_call(thread, i);
		u64 slot = (u64)call->slot;

		if (!call->suspended)
			continue;
		call->suspended = false;
		thread->n_suspended--;
		if ((slot < thread->thrown_from || slot > sp) &&
		    slot_contents(call) == call->caller)
			*call->slot = thunk_of(own_area(thread), i);
		else
			call_release(thread, call);
	}
}
