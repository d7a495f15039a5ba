/* SPDX-License-Identifier: GPL-2.0 */
/* A perf event on every CPU, also on those that come online later. */
#ifndef SONDE_KERNEL_SOURCES_PERF_CPU_EVENT_H
#define SONDE_KERNEL_SOURCES_PERF_CPU_EVENT_H

#include <linux/perf_event.h>

#include "runtime/kernel/sources/source.h"

struct cpu_event;

/*
 * Each CPU gets the first of the attributes that its PMU knows. Returns an error pointer unless
 * every online CPU took one, or with confined, any: -ENOSPC where a pinned event finds no counter,
 * and SONDE_EVENT_REFUSED if only some kinds of core took theirs. The handler, which may be NULL,
 * finds the context in overflow_handler_context.
 */
struct cpu_event *cpu_event_create(const struct perf_event_attr *attrs, u32 n_attrs, bool confined,
				   perf_overflow_handler_t handler, void *context);
/* Takes NULL too. Waits for hits in progress. */
void cpu_event_destroy(struct cpu_event *event);

/* This CPU's count, with interrupts off. Returns false if it should count, and does not. */
bool cpu_event_read(const struct cpu_event *event, u64 *count);
/*
 * The nanoseconds that it has been enabled and has had a counter, over all CPUs. Only as it
 * ends.
 */
void cpu_event_times(struct cpu_event *event, u64 *enabled, u64 *running);

#endif
