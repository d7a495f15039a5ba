/* SPDX-License-Identifier: GPL-2.0 */
/* The unfinished calls of all processes, with their @entry values, in one table. */
#ifndef SONDE_BPF_INSIDE_UPROBES_CALLS_H
#define SONDE_BPF_INSIDE_UPROBES_CALLS_H

#include "runtime/bpf/common/uprobe.h"
#include "runtime/bpf/inside/hit.h"

/* NULL in a run without return sites in programs. */
#define CALL_TABLE ((struct call_table *)SETTING(user_calls))

/* In the table, a frame is marked as that of its process. Doing this again takes the mark off. */
static inline void frame_toggle_mark(struct user_frame *frame, u64 process)
{
	frame->goroutine ^= process << 42;
}

static inline struct call_bucket *bucket_of(const struct user_frame *frame)
{
	return &CALL_TABLE->buckets[frame_hash(frame, CALL_BUCKET_BITS)];
}

static inline bool bucket_is_empty(const struct call_bucket *bucket)
{
	return !load_relaxed(&bucket->calls);
}

static inline bool bucket_try_lock(struct call_bucket *bucket)
{
	return !__atomic_exchange_n(&bucket->lock, 1, __ATOMIC_ACQUIRE);
}

bool bucket_wait(const struct context *context, struct call_bucket *bucket);

/* Returns false if its holder has been preempted for too long. */
static ALWAYS_INLINE bool bucket_lock(const struct context *context, struct call_bucket *bucket)
{
	return likely(bucket_try_lock(bucket)) || bucket_wait(context, bucket);
}

static inline void bucket_unlock(struct call_bucket *bucket)
{
	store_release(&bucket->lock, 0);
}

/* Returns NULL if there is no room. */
struct user_call *call_alloc(const struct context *context, u32 process);
/* Frees those that jumped to it too. */
void call_free(const struct context *context, struct user_call *call);

#endif
