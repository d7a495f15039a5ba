/* SPDX-License-Identifier: GPL-2.0 */
#include "runtime/core/host.h"
#include "runtime/core/globals/lock.h"

#define SPINS_PER_CLOCK_READ 64

bool sonde_out_of_patience(struct patience *patience)
{
	u64 now;

	if (++patience->spins % SPINS_PER_CLOCK_READ)
		return false;
	/*
	 * No spin takes less than a nanosecond, so this ends a wait while the clock stands
	 * still.
	 */
	if (patience->spins > patience->ns)
		return true;
	now = host_now_ns();
	if (patience->spins == SPINS_PER_CLOCK_READ)
		patience->since = now;
	return now > patience->since && now - patience->since > patience->ns;
}

static bool wait_and_set(u32 *word, u32 holder, struct patience *patience)
{
	while (load_relaxed(word) || !lock_word_try(word, holder)) {
		if (sonde_out_of_patience(patience))
			return false;
		host_relax();
	}
	return true;
}

bool sonde_lock_wait(struct lock *lock, u32 holder, struct patience *patience)
{
	bool taken;

	if (!wait_and_set(&lock->claimed, holder, patience))
		return false;
	taken = wait_and_set(&lock->held, holder, patience);
	store_release(&lock->claimed, 0);
	return taken;
}
