/* SPDX-License-Identifier: GPL-2.0 */
/* The names of perf events. */
#ifndef SONDE_TRANSLATOR_PERF_EVENTS_H
#define SONDE_TRANSLATOR_PERF_EVENTS_H

#include "lib/arena.h"
#include "lib/failure.h"
#include "runtime/abi/event.h"

struct perf_event {
	const char *name;
	int64_t type;
	uint64_t config, config1;
	uint32_t flags; /* enum sonde_event_flag */
};

/* Takes the names that all CPUs have, and those that sysfs or libpfm4 has for this one. */
int perf_event_named(struct arena *arena, const char *name, struct perf_event *event,
		     struct failure *why);
int perf_event_numbered(struct arena *arena, int64_t type, uint64_t config,
			struct perf_event *event, struct failure *why);

#endif
