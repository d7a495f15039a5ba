// SPDX-License-Identifier: GPL-2.0
/* The process's unfinished calls: one for each return site of a function. */
#include "runtime/user/inside/vcpus.h"

/* A thread trades this many free calls with its process at a time. */
#define CALLS_PER_BATCH 32

#define PROCESS sonde_inside_process

static ALWAYS_INLINE void lock(u32 *word)
{
	while (unlikely(word && !lock_word_try(word, 1)))
		host_relax();
}

static ALWAYS_INLINE void unlock(u32 *word)
{
	if (word)
		store_release(word, 0);
}

static ALWAYS_INLINE void push(struct user_call **list, struct user_call *call)
{
	call->next = *list;
	store_release(list, call);
}

/* A coroutine's calls may all start in one thread, and end in another. */
static OUT_OF_LINE void return_batch(struct thread *thread)
{
	lock(&PROCESS.calls_lock);
	for (u32 i = 0; i < CALLS_PER_BATCH && thread->free_calls; i++)
		push(&PROCESS.free_calls, calls_take(&thread->free_calls));
	unlock(&PROCESS.calls_lock);
	thread->n_free_calls -= CALLS_PER_BATCH;
}

static ALWAYS_INLINE void release(struct thread *thread, struct user_call *call)
{
	while (call) {
		struct user_call *earlier = call->earlier;

		push(&thread->free_calls, call);
		if (unlikely(++thread->n_free_calls > 2 * CALLS_PER_BATCH))
			return_batch(thread);
		call = earlier;
	}
}

static bool take_batch(struct thread *thread)
{
	const u32 size = thread->shared->call_size;

	lock(&PROCESS.calls_lock);
	for (thread->n_free_calls = 0; thread->n_free_calls < CALLS_PER_BATCH;
	     thread->n_free_calls++) {
		u64 fresh = PROCESS.calls_start + PROCESS.calls_used;

		if (PROCESS.free_calls) {
			push(&thread->free_calls, calls_take(&PROCESS.free_calls));
		} else if (fresh + size <= load_acquire(&PROCESS.calls_end) &&
			   (u64)thread->n_free_calls * size < PAGE) {
			store_release(&PROCESS.calls_used, PROCESS.calls_used + size);
			push(&thread->free_calls, (struct user_call *)fresh);
		} else {
			break;
		}
	}
	unlock(&PROCESS.calls_lock);
	return thread->free_calls;
}

/* Once the process may have no more, each refused call tries only one bucket. */
static OUT_OF_LINE bool make_room(struct thread *thread)
{
	struct call_bucket *bucket;
	struct user_call *hidden;

	while (!take_batch(thread) && !load_relaxed(&PROCESS.refusals))
		if (ask_tracer(thread, REQUEST_MAP_CALLS, load_acquire(&PROCESS.calls_end), 0, 0))
			break;
	if (thread->free_calls)
		return true;
	bucket = &PROCESS.buckets[__atomic_fetch_add(&PROCESS.refusals, 1, __ATOMIC_RELAXED) %
				  ARRAY_SIZE(PROCESS.buckets)];
	lock(&bucket->lock);
	hidden = calls_shed(&bucket->lists[OWN_LISTS]);
	unlock(&bucket->lock);
	release(thread, hidden);
	return thread->free_calls;
}

static ALWAYS_INLINE struct user_call *take(struct thread *thread)
{
	if (unlikely(!thread->free_calls) && !make_room(thread))
		return NULL;
	thread->n_free_calls -= !!thread->n_free_calls;
	return calls_take(&thread->free_calls);
}

/* Go's own handlers of signals, and C, run on stacks that do not move. */
static OUT_OF_LINE void find_goroutine(const struct thread *thread, s32 slot,
				       struct user_frame *frame)
{
	const u64 *stack = thread->pointer ? *(const u64 **)(thread->pointer + slot) : NULL;

	frame->preserved = 0;
	if (!stack || frame->sp - stack[0] >= stack[1] - stack[0])
		return;
	frame->goroutine = (u64)stack;
	frame->sp -= stack[1];
}

/* A frame, and where its calls are. */
struct place {
	struct user_frame frame;
	struct user_call **list;
	u32 *lock; /* or NULL */
};

static OUT_OF_LINE u32 claim_list(struct call_bucket *bucket, u64 sp)
{
	u32 index = 0;

	for (u64 vacant = 0; index < OWN_LISTS; index++, vacant = 0)
		if (__atomic_compare_exchange_n(&bucket->owners[index], &vacant, sp, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			break;
	return index;
}

static ALWAYS_INLINE void locate(const struct thread *thread, s32 goroutine_slot, u64 sp,
				 u64 caller, struct place *place)
{
	struct call_bucket *bucket;
	u32 index = 0;

	place->frame = (struct user_frame){ 0, sp, caller, hash_preserved(thread->registers) };
	if (unlikely(goroutine_slot))
		find_goroutine(thread, goroutine_slot, &place->frame);
	bucket = &PROCESS.buckets[frame_hash(&place->frame, CALL_BUCKET_BITS)];
	if (unlikely(place->frame.goroutine))
		index = OWN_LISTS;
	while (index < OWN_LISTS && load_relaxed(&bucket->owners[index]) != sp)
		index++;
	if (unlikely(index == OWN_LISTS) && !place->frame.goroutine &&
	    !load_relaxed(&bucket->owners[OWN_LISTS - 1]))
		index = claim_list(bucket, sp);
	place->list = &bucket->lists[index];
	place->lock = index == OWN_LISTS ? &bucket->lock : NULL;
}

/* Returns NULL without room, or if it had only to hide others, and there are none. */
static ALWAYS_INLINE struct user_call *start(struct thread *thread, const struct place *place,
					     const struct sonde_site *site, bool is_jump)
{
	struct user_call *call = take(thread), *unused;

	if (unlikely(!call)) {
		sonde_run_lose(thread->shared->run, SONDE_LOST_USER_RETURNS, !!site);
		return NULL;
	}
	call->frame = place->frame;
	call->function = site;
	lock(place->lock);
	unused = calls_start(place->list, call, is_jump);
	unlock(place->lock);
	release(thread, unused);
	return unused == call ? NULL : call;
}

static ALWAYS_INLINE void start_calls(struct thread *thread, const struct probe *probe, u32 n_sites,
				      s32 goroutine_slot)
{
	const u64 sp = thread->registers[REGISTER_SP], address = *(u64 *)sp;
	const u64 caller = true_caller(address);
	struct place place;
	const bool is_jump = caller != address || probe->flags & SONDE_SITE_IN_TAIL;
	const struct user_call *first = NULL;

	locate(thread, goroutine_slot, sp, caller, &place);
	/* The last one to be added is the first to see the return. */
	for (u32 i = n_sites; i--;) {
		const struct sonde_site *site = probe->sites[probe->n_calls + i];
		struct user_call *call = site_is_for(site, thread->pid) ?
						 start(thread, &place, site, first || is_jump) :
						 NULL;

		if (!call)
			continue;
		call->is_tail = first ? first->is_tail : !!call->earlier;
		first = first ?: call;
		thread->call = call;
		if (site->entry_handler != SONDE_NO_HANDLER &&
		    !vcpu_fire(thread, site, call->saved, true))
			call->function = NULL;
	}
	if (unlikely(!first) && load_relaxed(place.list))
		start(thread, &place, NULL, is_jump);
}

/* The usual case gets code of its own, which keeps all in registers. */
void calls_enter(struct thread *thread, const struct probe *probe)
{
	if (likely(probe->n_returns == 1 && !probe->goroutine_slot))
		start_calls(thread, probe, 1, 0);
	else
		start_calls(thread, probe, probe->n_returns, probe->goroutine_slot);
}

/* Handlers find the registers as the return leaves them. */
static ALWAYS_INLINE void end_calls(struct thread *thread, struct user_call *latest, u64 sp)
{
	thread->registers[REGISTER_SP] = sp;
	thread->registers[REGISTER_PC] = latest->frame.caller;
	for (struct user_call *call = latest; call; call = call->earlier) {
		thread->call = call;
		if (call->function)
			vcpu_fire(thread, call->function, call->saved, false);
	}
	release(thread, latest);
}

static OUT_OF_LINE void hand_on(struct thread *thread, const struct probe *probe,
				struct user_call *call, bool is_replaced)
{
	if (!(probe->conditions >> frame_flag_combination(thread->frame) & 1))
		return;
	if (!(probe->flags & SONDE_SITE_LEAP))
		call->in_transit = true;
	else if (is_replaced || leap_start(thread, (u64 *)thread->registers[REGISTER_SP]))
		call->leaps = 1;
	else
		sonde_run_lose(thread->shared->run, SONDE_LOST_USER_RETURNS, 1);
}

/* The frame is this thread's alone, so its call needs no lock once it has been found. */
static ALWAYS_INLINE struct user_call *find(struct thread *thread, const struct place *place,
					    bool is_over)
{
	struct user_call **link, *call;
	u32 others;

	if (!load_relaxed(place->list))
		return NULL;
	lock(place->lock);
	link = calls_find(place->list, &place->frame, &others);
	call = link && is_over ? calls_take(link) : link ? *link : NULL;
	unlock(place->lock);
	if (unlikely(!call && others && is_over))
		sonde_run_lose(thread->shared->run, SONDE_LOST_USER_RETURNS, 1);
	return call;
}

static ALWAYS_INLINE void leave(struct thread *thread, const struct probe *probe, bool returns,
				s32 goroutine_slot)
{
	const u64 sp = thread->registers[REGISTER_SP], address = *(u64 *)sp;
	const u64 caller = true_caller(address);
	struct place place;
	const bool is_replaced = caller != address;
	struct user_call *call;

	if (unlikely(returns && is_replaced))
		return;
	locate(thread, goroutine_slot, sp, caller, &place);
	call = find(thread, &place, returns);
	if (call && returns)
		end_calls(thread, call, sp + sizeof(u64));
	else if (call)
		hand_on(thread, probe, call, is_replaced);
}

void calls_leave(struct thread *thread, const struct probe *probe)
{
	const bool returns = !(probe->flags & (SONDE_SITE_TAIL | SONDE_SITE_LEAP));

	if (likely(returns && !probe->goroutine_slot))
		leave(thread, probe, true, 0);
	else
		leave(thread, probe, returns, probe->goroutine_slot);
}

void calls_land(struct thread *thread)
{
	const u64 sp = thread->registers[REGISTER_SP];
	struct user_call *call;
	struct place place;

	locate(thread, 0, return_slot(sp), thread->registers[REGISTER_PC], &place);
	call = find(thread, &place, true);
	leap_end(thread, (u64 *)return_slot(sp));
	if (call)
		end_calls(thread, call, sp);
}

const struct user_call *host_user_call(struct sonde_ctx *c __attribute__((__unused__)))
{
	return this_thread()->call;
}
