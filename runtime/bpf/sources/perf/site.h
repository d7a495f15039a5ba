/* SPDX-License-Identifier: GPL-2.0 */
/* What the sites that sample a perf event have in common with those that count one. */
#ifndef SONDE_BPF_SOURCES_PERF_SITE_H
#define SONDE_BPF_SOURCES_PERF_SITE_H

#include "runtime/bpf/sources/perf/cpu_event.h"

struct perf_sites {
	struct perf_site *v; /* in the heap */
	u32 n;
	struct cpu_event *events; /* one for each */
};

u64 perf_sites_need(u32 count);
/* Chooses and opens the event of each. perf_sites_close() follows a failure too. */
int perf_sites_open(struct perf_sites *all, struct site_list sites);
void perf_sites_close(struct perf_sites *all);

#endif
