// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/inside/uprobes/calls.h"

#define CALL_SIZE ((u64)SETTING(user_call_size))
#define BUCKETS_END (CALL_TABLE->buckets + ARRAY_SIZE(CALL_TABLE->buckets))
#define ONE_CHANGE (1ULL << 32)

/* A hook cannot be preempted, so it may be waiting for a hit that has no chance to go on. */
#define HIT_PATIENCE_NS 200000000
#define HOOK_PATIENCE_NS 2000000

bool bucket_wait(const struct context *context, struct call_bucket *bucket)
{
	u64 deadline = host_now_ns() + (context->can_wait ? HIT_PATIENCE_NS : HOOK_PATIENCE_NS);

	while (load_relaxed(&bucket->lock) || !bucket_try_lock(bucket))
		if (host_now_ns() > deadline)
			return false;
	return true;
}

static struct call_header *header_of(const struct user_call *call)
{
	return (struct call_header *)call - 1;
}

static u32 *count_of(u32 process)
{
	return &CALL_TABLE->counts[process % PROCESS_STRIPES];
}

static u64 *free_list(u32 number)
{
	return &CALL_TABLE->free[number % FREE_LISTS].head;
}

static ALWAYS_INLINE bool change_head(u64 *list, u64 old, u32 first)
{
	return __atomic_compare_exchange_n(list, &old, (old & -ONE_CHANGE) + ONE_CHANGE + first,
					   false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

/* Gives up at once if another is quicker. */
static ALWAYS_INLINE struct call_header *take_first(u64 *list)
{
	u64 head = load_acquire(list);
	struct call_header *first = (struct call_header *)(head % ONE_CHANGE);

	return first && change_head(list, head, load_relaxed(&first->next_free)) ? first : NULL;
}

static struct call_header *take_any(void)
{
	struct call_header *header = NULL;
	u64 unused = __atomic_fetch_add(&CALL_TABLE->unused, CALL_SIZE, __ATOMIC_RELAXED);

	if (unused + CALL_SIZE <= CALL_TABLE->end)
		return (struct call_header *)unused;
	for (u32 i = 0; !header && i < FREE_LISTS; i++)
		while (!header && load_relaxed(free_list(i)) % ONE_CHANGE)
			header = take_first(free_list(i));
	return header;
}

/* Each refused call tries one bucket, so that none takes long. */
static void make_room(const struct context *context)
{
	u32 turn = __atomic_fetch_add(&CALL_TABLE->refusals, 1, __ATOMIC_RELAXED);
	struct call_bucket *bucket = &CALL_TABLE->buckets[turn % ARRAY_SIZE(CALL_TABLE->buckets)];
	struct user_call *hidden;

	if (!bucket_try_lock(bucket))
		return;
	hidden = calls_shed(&bucket->calls);
	bucket_unlock(bucket);
	call_free(context, hidden);
}

static OUT_OF_LINE struct call_header *take_slowly(const struct context *context)
{
	struct call_header *header = take_any();

	if (!header)
		make_room(context);
	return header ?: take_first(free_list(context->processor));
}

struct user_call *call_alloc(const struct context *context, u32 process)
{
	struct call_header *header = take_first(free_list(context->processor));

	if (unlikely(!header) && !(header = take_slowly(context)))
		return NULL;
	header->process = process;
	__atomic_fetch_add(count_of(process), 1, __ATOMIC_RELAXED);
	return (struct user_call *)(header + 1);
}

void call_free(const struct context *context, struct user_call *call)
{
	u64 *list = free_list(context->processor), head;

	while (call) {
		struct call_header *header = header_of(call);

		call = call->earlier;
		__atomic_fetch_sub(count_of(header->process), 1, __ATOMIC_RELAXED);
		do {
			head = load_relaxed(list);
			store_relaxed(&header->next_free, (u32)head);
		} while (!change_head(list, head, (u32)(u64)header));
	}
}

static OUT_OF_LINE struct call_bucket *next_in_use(struct call_bucket *bucket)
{
	while (bucket < BUCKETS_END && bucket_is_empty(bucket))
		bucket++;
	return bucket < BUCKETS_END ? bucket : NULL;
}

#define each_bucket_in_use(bucket)                                                  \
	for (struct call_bucket *bucket = next_in_use(CALL_TABLE->buckets); bucket; \
	     bucket = next_in_use(bucket + 1))

static void forget_in_bucket(const struct context *context, struct user_call **link, u32 process)
{
	while (*link) {
		if (header_of(*link)->process == process)
			call_free(context, calls_take(link));
		else
			link = &(*link)->next;
	}
}

static OUT_OF_LINE void forget_calls(const struct context *context, u32 process)
{
	each_bucket_in_use(bucket)
	{
		if (!bucket_lock(context, bucket))
			continue;
		forget_in_bucket(context, &bucket->calls, process);
		bucket_unlock(bucket);
	}
}

ENTRY(user_calls_on_exit, u64 key UNUSED)
{
	u32 process = (u32)CURRENT(tgid);

	if (load_relaxed(count_of(process)) && !FIELD(CURRENT(signal), signal_struct, live))
		forget_calls(context, process);
}

ENTRY(user_calls_on_exec, u64 key UNUSED)
{
	u32 process = (u32)CURRENT(tgid);

	if (load_relaxed(count_of(process)))
		forget_calls(context, process);
}

static struct user_call *copy_call(const struct context *context, const struct user_call *call,
				   u32 child)
{
	struct user_call *latest = NULL, **link = &latest;

	for (; call; call = call->earlier, link = &(*link)->earlier) {
		*link = call_alloc(context, child);
		if (!*link) {
			call_free(context, latest);
			return NULL;
		}
		memcpy(*link, call, CALL_SIZE - sizeof(struct call_header));
		frame_toggle_mark(&(*link)->frame, header_of(call)->process ^ child);
		(*link)->earlier = NULL;
	}
	return latest;
}

/* Returns the copies in a list, the oldest first. */
static struct user_call *copy_calls(const struct context *context, const struct user_call *call,
				    u32 parent, u32 child)
{
	struct user_call *copies = NULL, *copy;

	for (; call; call = call->next) {
		if (header_of(call)->process != parent)
			continue;
		copy = copy_call(context, call, child);
		if (!copy) {
			sonde_run_lose(THE_RUN, SONDE_LOST_USER_RETURNS, 1);
			continue;
		}
		copy->next = copies;
		copies = copy;
	}
	return copies;
}

static void add_copies(const struct context *context, struct user_call *copies)
{
	while (copies) {
		struct user_call *copy = calls_take(&copies);
		struct call_bucket *bucket = bucket_of(&copy->frame);

		if (bucket_lock(context, bucket)) {
			copy->next = bucket->calls;
			store_release(&bucket->calls, copy);
			bucket_unlock(bucket);
		} else {
			sonde_run_lose(THE_RUN, SONDE_LOST_USER_RETURNS, 1);
			call_free(context, copy);
		}
	}
}

/* A new process returns from its parent's calls too. */
ENTRY(user_calls_on_fork, u64 key UNUSED)
{
	u32 parent = (u32)CURRENT(tgid), child;
	struct user_call *copies;

	if (!load_relaxed(count_of(parent)))
		return;
	child = (u32)FIELD(context->words[0], task_struct, tgid);
	if (child == parent)
		return;
	each_bucket_in_use(bucket)
	{
		if (!bucket_lock(context, bucket)) {
			sonde_run_lose(THE_RUN, SONDE_LOST_USER_RETURNS, 1);
			continue;
		}
		copies = copy_calls(context, bucket->calls, parent, child);
		bucket_unlock(bucket);
		add_copies(context, copies);
	}
}
