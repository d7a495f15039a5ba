/* SPDX-License-Identifier: GPL-2.0 */
/* A spin lock whose waits are bounded, and whose holder cannot starve a waiter by coming back. */
#ifndef SONDE_CORE_GLOBALS_LOCK_H
#define SONDE_CORE_GLOBALS_LOCK_H

#include "runtime/core/base.h"

/* Each word is 0, or says whose it is, since a thread of a program may die with it. */
struct lock {
	u32 held;
	u32 claimed; /* by the waiter that is next */
} CACHE_ALIGNED;

/* A CPU's own lock can have this for a holder. Otherwise CPUs have their lock_id. */
#define LOCK_OWN_CPU 1U

/* How long one or more waits may take together. The clock is read only if there is a wait. */
struct patience {
	u64 ns;
	u64 since;
	u64 spins;
};

/* Counts one spin of a wait. */
bool sonde_out_of_patience(struct patience *patience);

/* NOLINTNEXTLINE(readability-non-const-parameter): the exchange writes it */
static inline bool lock_word_try(u32 *word, u32 holder)
{
	u32 vacant = 0;

	return __atomic_compare_exchange_n(word, &vacant, holder, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

static inline bool lock_try(struct lock *lock, u32 holder)
{
	return !load_relaxed(&lock->claimed) && lock_word_try(&lock->held, holder);
}

bool sonde_lock_wait(struct lock *lock, u32 holder, struct patience *patience);

static inline bool lock_take(struct lock *lock, u32 holder, struct patience *patience)
{
	return lock_try(lock, holder) || sonde_lock_wait(lock, holder, patience);
}

static inline void lock_release(struct lock *lock)
{
	store_release(&lock->held, 0);
}

#endif
