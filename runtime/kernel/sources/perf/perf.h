/* SPDX-License-Identifier: GPL-2.0 */
/* What the sites that sample a perf event have in common with those that count one. */
#ifndef SONDE_KERNEL_SOURCES_PERF_PERF_H
#define SONDE_KERNEL_SOURCES_PERF_PERF_H

#include "runtime/core/events/event.h"
#include "runtime/kernel/tasks/process_filter.h"
#include "runtime/kernel/sources/perf/cpu_event.h"
#include "runtime/kernel/tasks/scope.h"

struct perf_site {
	struct sonde_event event;
	struct cpu_event *cpus; /* NULL unless it is open */
	struct process_filter filter;
	bool scoped;
};

/* Returns what arm() should. perf_site_close() follows a failure too, and takes all zeroes. */
int perf_site_open(struct perf_site *perf, const struct sonde_site *site);
void perf_site_close(struct perf_site *perf);

static inline bool perf_site_covers_current(const struct perf_site *perf)
{
	return !perf->scoped ||
	       (scope_shows_task(current) && filter_matches_current(&perf->filter));
}

#endif
