/* SPDX-License-Identifier: GPL-2.0 */
/* A perf event on every CPU, also on those that come online later, which fires a site. */
#ifndef SONDE_KERNEL_CPU_EVENT_H
#define SONDE_KERNEL_CPU_EVENT_H

#include <linux/perf_event.h>

#include "runtime/kernel/source.h"

struct cpu_event;

/* Returns an error pointer unless every online CPU took it. */
struct cpu_event *cpu_event_create(const struct perf_event_attr *attr,
				   const struct sonde_site *site);
/* Takes NULL too. Waits for hits in progress. */
void cpu_event_destroy(struct cpu_event *event);

#endif
