/* SPDX-License-Identifier: GPL-2.0 */
/* Perf events in the user runtime. The agent chooses them, and the tracer opens them in threads. */
#ifndef SONDE_USER_COMMON_EVENTS_H
#define SONDE_USER_COMMON_EVENTS_H

#include "runtime/user/inside/inside.h"

/* Returns false after reporting an event that cannot be had. */
bool events_choose(struct inside_run *shared);

struct perf_event_attr;

/* Returns a descriptor or a negative errno. */
int events_open(const struct perf_event_attr *attr, int tid, int cpu);

#endif
