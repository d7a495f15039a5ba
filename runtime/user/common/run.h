/* SPDX-License-Identifier: GPL-2.0 */
/* What the agent's threads and the tracer both know of the run. */
#ifndef SONDE_USER_COMMON_RUN_H
#define SONDE_USER_COMMON_RUN_H

#include <time.h>

#include "runtime/user/inside/inside.h"

/* Core's CPUs. The threads of probed processes take turns on the rest. */
enum {
	CPU_OF_TIMERS,
	CPU_OF_TRACER,
	CPU_OF_FIRST_VCPU,
};

static inline struct timespec timespec_of(u64 ns)
{
	return (struct timespec){ (time_t)(ns / SONDE_SECOND), (long)(ns % SONDE_SECOND) };
}

#endif
