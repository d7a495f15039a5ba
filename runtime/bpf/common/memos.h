/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all hits remember of lookups that take thousands of instructions. A memo starts with its
 * version, which is odd while it is written. A reader takes a copy, and then checks that.
 */
#ifndef SONDE_BPF_COMMON_MEMOS_H
#define SONDE_BPF_COMMON_MEMOS_H

#include "runtime/core/base.h"
#include "runtime/core/stacks/unwind.h"

#define N_SYMBOL_MEMOS 2048
#define N_ROLE_MEMOS 4096
#define N_RULE_MEMOS 4096

/* Only of the kernel itself: a module's addresses may be another's later. */
struct symbol_memo {
	u32 version;
	u32 offset, size;
	char name[44];
	u64 address;
};

struct kernel_memos {
	struct symbol_memo symbols[N_SYMBOL_MEMOS];
	u64 roles[N_ROLE_MEMOS]; /* an address, above a byte with its enum code_role */
};

struct rule_memo {
	u32 version;
	bool in_signal_frame;
	const struct sonde_eh_frame *section;
	u64 address;
	struct unwind_rules rules;
};

static inline bool memo_is_unchanged(const u32 *version, u32 before)
{
	interrupt_fence();
	return before % 2 == 0 && load_acquire(version) == before;
}

/* Fails if another hit is writing it. */
static inline bool memo_open(u32 *version)
{
	u32 even = load_relaxed(version) & ~1U;

	return __atomic_compare_exchange_n(version, &even, even + 1, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

static inline void memo_close(u32 *version)
{
	store_release(version, *version + 1);
}

#endif
