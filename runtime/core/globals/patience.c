// SPDX-License-Identifier: GPL-2.0
/* How long a wait may go on. */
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
