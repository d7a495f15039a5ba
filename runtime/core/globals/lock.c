/* SPDX-License-Identifier: GPL-2.0 */
#include "runtime/core/host.h"
#include "runtime/core/globals/lock.h"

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
