/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unfinished calls of a process, in a hash table by their frames. A call is so found again in
 * any order, on any stack and in any thread, and the program's stack is left as it is.
 *
 * A frame may have several. Most were left by an exception or a longjmp(), but a program that
 * copies its stacks away and back is still in them. Those are told apart by the registers that
 * every function preserves. Where these are equal, the newest is meant.
 *
 * The host has the table, its locks and its memory, and defines NULL before it includes this.
 */
#ifndef SONDE_CORE_CALLS_USER_CALL_H
#define SONDE_CORE_CALLS_USER_CALL_H

#include "runtime/abi/types.h"

#define CALLS_PER_FRAME 64

struct sonde_ctx;

/* The same at a function's first instruction, at each tail call, and at the return. */
struct user_frame {
	u64 goroutine; /* or 0 */
	u64 sp;	       /* in a goroutine, from the end of its stack, which may move */
	u64 caller;
	u64 preserved; /* a hash of those registers; 0 in a goroutine */
};

struct user_call {
	struct user_call *next;	   /* in its bucket, the newest first */
	struct user_call *earlier; /* the call that jumped here, and returns with this one */
	const void *function;	   /* the host's; NULL if this only hides older calls */
	struct user_frame frame;
	u32 leaps;	 /* the replaced return addresses that it has yet to pass */
	bool is_tail;	 /* it began with a jump */
	bool in_transit; /* it has jumped to a function, which has yet to start */
	u64 saved[];
};

static inline u32 frame_hash(const struct user_frame *frame, u32 bits)
{
	return (u32)((frame->sp + frame->goroutine * 31) * 0x9e3779b97f4a7c15ULL >> (64 - bits));
}

static inline bool is_same_frame(const struct user_frame *a, const struct user_frame *b)
{
	return a->sp == b->sp && a->goroutine == b->goroutine && a->caller == b->caller;
}

/*
 * Returns the link to a frame's call, or NULL. *others counts those with other registers. Unless
 * they may have crowded the right one out, the function has a calling convention of its own.
 */
static inline __attribute__((__always_inline__)) struct user_call **
calls_find(struct user_call **link, const struct user_frame *frame, u32 *others)
{
	struct user_call **other = NULL;

	for (*others = 0; *link; link = &(*link)->next) {
		if (!is_same_frame(&(*link)->frame, frame))
			continue;
		if ((*link)->frame.preserved == frame->preserved)
			return link;
		other = other ?: link;
		++*others;
	}
	return *others < CALLS_PER_FRAME ? other : NULL;
}

/* Takes out the call at a link, with all that jumped to it. */
static inline struct user_call *calls_take(struct user_call **link)
{
	struct user_call *call = *link;

	__atomic_store_n(link, call->next, __ATOMIC_RELEASE);
	return call;
}

/* Takes out the first call of a frame after so many, or returns NULL. */
static inline struct user_call *calls_trim(struct user_call **link, const struct user_frame *frame,
					   u32 kept)
{
	for (; *link; link = &(*link)->next)
		if (is_same_frame(&(*link)->frame, frame) && !kept--)
			return calls_take(link);
	return NULL;
}

/* Takes out some call that a newer one of its frame hides, or returns NULL. */
static inline struct user_call *calls_shed(struct user_call **bucket)
{
	struct user_call *hidden = NULL;

	for (struct user_call *call = *bucket; call && !hidden; call = call->next)
		hidden = calls_trim(&call->next, &call->frame, 0);
	return hidden;
}

/*
 * For a function's first instruction. is_jump says that it is a tail call, if the frame has a call
 * at all, though no guard could announce one.
 */
static inline bool calls_jump_to(struct user_call **bucket, const struct user_frame *frame,
				 bool is_jump)
{
	struct user_call **link = calls_find(bucket, frame, &(u32){ 0 });

	return link && ((*link)->in_transit || is_jump);
}

/* Adds a call that starts. Returns what is left over, to be freed. */
static inline __attribute__((__always_inline__)) struct user_call *
calls_start(struct user_call **bucket, struct user_call *call, bool is_jump)
{
	u32 others;
	struct user_call **link = calls_find(bucket, &call->frame, &others);
	struct user_call *latest = link ? *link : NULL;

	call->earlier = NULL;
	call->leaps = 0;
	call->in_transit = false;
	if (sonde_unlikely(latest) && (latest->in_transit || is_jump)) {
		latest->in_transit = false;
		if (!call->function)
			return call;
		call->earlier = latest;
		call->leaps = latest->leaps;
		call->next = latest->next;
		__atomic_store_n(link, call, __ATOMIC_RELEASE);
		return NULL;
	}
	if (!call->function && !latest && !others)
		return call;
	call->next = *bucket;
	__atomic_store_n(bucket, call, __ATOMIC_RELEASE);
	return sonde_unlikely(latest || others) ?
		       calls_trim(bucket, &call->frame, CALLS_PER_FRAME) :
		       NULL;
}

/* Each runtime has this: the call whose start or end the current hit is for, at a return site. */
const struct user_call *host_user_call(struct sonde_ctx *c);

#endif
