// SPDX-License-Identifier: GPL-2.0
/*
 * Tells each thread how long it has waited for a CPU. Only a file says so, and to open that in the
 * thread itself would take a descriptor from under the program.
 */
#include "runtime/user/tracer/tracer.h"

#define SHORTEST_PERIOD_NS 2000000

u64 waits_period_ns(void)
{
	return space.uses & SONDE_USES_CALLS ? tasks_polling_period(SHORTEST_PERIOD_NS) : 0;
}

void waits_tell(void)
{
	static u64 due;
	u64 now = host_now_ns(), unused, waited;

	if (!waits_period_ns() || now < due)
		return;
	due = now + waits_period_ns() / 2;
	each_task(task) {
		if (!task->thread || !schedule_read(task->tid, &unused, &waited) ||
		    waited == task->waited_ns)
			continue;
		task->waited_ns = waited;
		thread_set(task, sched.told, waited);
	}
}
