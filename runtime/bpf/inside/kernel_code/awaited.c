// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/inside/kernel_code/awaited.h"

#define JIFFIES_IN_STAMP 256

u64 awaited_stamp(void)
{
	return (u16)(bpf_jiffies() / JIFFIES_IN_STAMP * 2 + 1);
}

static ALWAYS_INLINE struct awaited_call *nth_after(struct awaited_call *home, u64 n)
{
	return (void *)((char *)home + n * SETTING(awaited_size));
}

OUT_OF_LINE struct awaited_call *awaited_find_elsewhere(u64 key)
{
	struct awaited_call *home = awaited_home(key);

	for (u32 i = 0; i < AWAITED_WINDOW; i++)
		if (tag_is_of(load_relaxed(&nth_after(home, i)->tag), key))
			return nth_after(home, i);
	return NULL;
}

static u64 key_of(u64 tag)
{
	return tag >> STAMP_BITS << STAMP_BITS;
}

/* A call that has just begun has not had its return hooked yet. */
static bool is_abandoned(const struct awaited_call *call, u64 tag)
{
	return SETTING(return_hook) && (u16)tag && (u16)(awaited_stamp() - tag) > 2 &&
	       peek(call->stack, sizeof(u64)) != (u64)SETTING(return_hook);
}

static void count_displaced(u64 tag, const struct awaited_call *call, s64 change)
{
	struct awaited_call *home = awaited_home(key_of(tag));

	if (call != home)
		__atomic_fetch_add(&home->n_displaced, change, __ATOMIC_RELAXED);
}

static struct awaited_call *take_slot(u64 tag, bool evicts)
{
	struct awaited_call *home = awaited_home(key_of(tag));

	for (u32 i = 0; i < AWAITED_WINDOW; i++) {
		struct awaited_call *call = nth_after(home, i);
		u64 old = load_relaxed(&call->tag);

		if ((old && !(evicts && is_abandoned(call, old))) || !replace_tag(call, old, tag))
			continue;
		if (old)
			count_displaced(old, call, -1);
		count_displaced(tag, call, 1);
		return call;
	}
	return NULL;
}

/* An earlier call that had this key is over, as its stack is in use again. */
OUT_OF_LINE struct awaited_call *awaited_claim_elsewhere(u64 tag)
{
	struct awaited_call *call = awaited_find_elsewhere(key_of(tag));
	u64 old = call ? load_relaxed(&call->tag) : 0;

	if (call && tag_is_of(old, tag) && replace_tag(call, old, tag))
		return call;
	return take_slot(tag, false) ?: take_slot(tag, true);
}
