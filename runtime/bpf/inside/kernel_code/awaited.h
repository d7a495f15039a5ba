/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls whose returns are awaited, by their place and an address on their stack. Only a call
 * itself claims and releases its slot, so there is no lock.
 *
 * The kernel does not say which call a kretprobe has had no room for, so its slot stays taken. The
 * lowest bits of a tag therefore tell when it was claimed; with 0 there, it is never taken away.
 */
#ifndef SONDE_BPF_INSIDE_KERNEL_CODE_AWAITED_H
#define SONDE_BPF_INSIDE_KERNEL_CODE_AWAITED_H

#include "runtime/bpf/common/kernel_code.h"
#include "runtime/bpf/inside/hit.h"

#define STAMP_BITS 16

/* Its low bits are left for the stamp. */
static ALWAYS_INLINE u64 awaited_key(u64 salt, u64 stack)
{
	return (stack ^ salt) << STAMP_BITS;
}

static ALWAYS_INLINE struct awaited_call *awaited_home(u64 key)
{
	return (void *)(SETTING(awaited) +
			(key * GOLDEN_RATIO >> SETTING(awaited_shift)) * SETTING(awaited_size));
}

static ALWAYS_INLINE bool tag_is_of(u64 tag, u64 key)
{
	return !((tag ^ key) >> STAMP_BITS);
}

static ALWAYS_INLINE bool replace_tag(struct awaited_call *call, u64 old, u64 tag)
{
	return __atomic_compare_exchange_n(&call->tag, &old, tag, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

u64 awaited_stamp(void);
struct awaited_call *awaited_claim_elsewhere(u64 tag);
struct awaited_call *awaited_find_elsewhere(u64 key);

/* Returns NULL if there is no room. */
static ALWAYS_INLINE struct awaited_call *awaited_claim(struct awaited_call *home, u64 tag)
{
	if (likely(!load_relaxed(&home->n_displaced) && replace_tag(home, 0, tag)))
		return home;
	return awaited_claim_elsewhere(tag);
}

static ALWAYS_INLINE struct awaited_call *awaited_find(struct awaited_call *home, u64 key)
{
	if (likely(tag_is_of(load_relaxed(&home->tag), key)))
		return home;
	return load_relaxed(&home->n_displaced) ? awaited_find_elsewhere(key) : NULL;
}

static ALWAYS_INLINE void awaited_release(struct awaited_call *home, struct awaited_call *call)
{
	store_release(&call->tag, 0);
	if (unlikely(call != home))
		__atomic_fetch_sub(&home->n_displaced, 1, __ATOMIC_RELAXED);
}

#endif
