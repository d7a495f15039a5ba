/* SPDX-License-Identifier: GPL-2.0 */
/* A spin lock whose waits are bounded, and whose holder cannot starve a waiter by coming back. */
#ifndef SONDE_CORE_LOCK_H
#define SONDE_CORE_LOCK_H

#include "base.h"

struct lock {
	u32 held;
	u32 claimed; /* by the waiter that is next */
} CACHE_ALIGNED;

/* How long one or more waits may take together. The clock is read only if there is a wait. */
struct patience {
	u64 ns;
	u64 since;
	u64 spins;
};

/* Counts one spin of a wait. */
bool sonde_out_of_patience(struct patience *patience);

static inline bool lock_try(struct lock *lock)
{
	return !load_relaxed(&lock->claimed) &&
	       !__atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE);
}

bool sonde_lock_wait(struct lock *lock, struct patience *patience);

static inline bool lock_take(struct lock *lock, struct patience *patience)
{
	return lock_try(lock) || sonde_lock_wait(lock, patience);
}

static inline void lock_release(struct lock *lock)
{
	store_release(&lock->held, 0);
}

#endif
