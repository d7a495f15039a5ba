/* SPDX-License-Identifier: GPL-2.0 */
/* A perf event on every CPU, also on those that come online later. For the run's thread. */
#ifndef SONDE_BPF_SOURCES_PERF_CPU_EVENT_H
#define SONDE_BPF_SOURCES_PERF_CPU_EVENT_H

#include <linux/perf_event.h>

#include "runtime/bpf/common/perf.h"
#include "runtime/bpf/sources/source.h"

/* Its owner fills in the first part. */
struct cpu_event {
	/* Each CPU gets the first that its PMU knows. */
	struct perf_event_attr attrs[SONDE_MAX_PMUS];
	u32 n_attrs;
	bool is_confined;     /* to one kind of core */
	bool is_interrupting; /* as opposed to being raised by the kernel's code */
	struct local_event *on;
	int program;	       /* that its overflows run, or 0 */
	int map;	       /* that is to hold it, or 0 */
	u32 column, n_columns; /* of the map, which has a row for each CPU */

	int *fds; /* NULL unless it is open */
	u64 opened_ns;
	u64 n_overflows; /* of the descriptors that have been closed, where a count tells */
};

u32 possible_processors(void);
/* What each takes of the heap, and that memory; NULL after a failure. */
u64 cpu_event_need(void);
struct local_event *local_events_create(void);

/*
 * Returns a negative errno unless every online CPU took it, or with is_confined, any: -ENOSPC where
 * a pinned event finds no counter, and SONDE_EVENT_REFUSED if only some kinds of core took theirs.
 */
int cpu_event_open(struct cpu_event *event);
/* Connects it to its program or its map. Returns -1 after source_fail(). */
int cpu_event_start(struct cpu_event *event, const struct sonde_site *site);
/* For a breakpoint that has been started. Returns 0 or a negative errno. */
int cpu_event_move(struct cpu_event *event, u64 address);
/* Counts the hits that the kernel has skipped, if that is left to do. It need not be open. */
void cpu_event_close(struct cpu_event *event);
/* The nanoseconds that it has been enabled and has had a counter, over all CPUs. */
void cpu_event_times(const struct cpu_event *event, u64 *enabled, u64 *running);
/* A source's poll(): renews all started events on the CPUs that have come online. */
u64 cpu_events_poll(void);

/* Loads the program that an event's overflows run. Returns -1 after source_fail(). */
int load_overflow_program(const struct sonde_site *site, const char *function, const void *key,
			  const bool *handlers);
/* Why the kernel answers EACCES or EPERM, and what helps. */
const char *why_perf_is_forbidden(void);

#endif
