// SPDX-License-Identifier: GPL-2.0
/* Has the scheduler tell when the threads that are in a followed call leave their CPU. */
#include "runtime/bpf/sources/hook.h"

static int arm_threads(void)
{
	if (!(THE_SCRIPT->uses & SONDE_USES_CALLS))
		return 0;
	return hook_tracepoint("sched_switch", "threads_on_switch", 4);
}

const struct event_source threads_service = { .id = NO_SOURCE, .arm = arm_threads };
