// SPDX-License-Identifier: GPL-2.0
/* Counters that handlers read, through a map that holds each one's event on each CPU. */
#include <bpf/bpf.h>

#include "runtime/bpf/sources/perf/site.h"
#include "runtime/bpf/sources/hook.h"

static struct perf_sites counters;
static int map;

static u64 size_of_counts(u32 n_counters)
{
	return sizeof(struct thread_counts) + sizeof(u64) * N_SLOTS * n_counters;
}

static u64 size_of_switches(void)
{
	return possible_processors() * sizeof(struct processor_switches);
}

static u64 counters_need(const struct sonde_run *run __maybe_unused, struct site_list sites)
{
	u32 count = MIN(sites.n, SONDE_MAX_COUNTERS);

	return perf_sites_need(count) + size_of_counts(count) + size_of_switches();
}

static int prepare_counters(struct site_list sites)
{
	void *counts, *switches;

	if (sites.n > SONDE_MAX_COUNTERS)
		return source_fail(NULL, "there are too many perf events");
	counts = heap_alloc(size_of_counts(sites.n));
	switches = heap_alloc(size_of_switches());
	if (!counts || !switches)
		return source_fail(NULL, "not enough memory to arm the probes");
	map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "sonde_counters", sizeof(u32),
			     sizeof(int), possible_processors() * sites.n, NULL);
	if (map < 0)
		return source_fail(NULL, "cannot create a BPF map for the counters: %m");
	keep_attachment(map);
	bpf_define("counter_map", map);
	bpf_define("thread_counts", (s64)counts);
	bpf_define("switches", (s64)switches);
	if (perf_sites_open(&counters, sites))
		return -1;
	bpf_define("counters", (s64)counters.v);
	bpf_define("n_counters", counters.n);
	return 0;
}

static int arm_counters(void)
{
	heap_fix(counters.v, counters.n * sizeof(*counters.v));
	for (u32 i = 0; i < counters.n; i++) {
		struct cpu_event *cpus = &counters.events[i];

		cpus->map = map;
		cpus->column = i;
		cpus->n_columns = counters.n;
		if (cpus->fds && cpu_event_start(cpus, counters.v[i].event.site))
			return -1;
	}
	return hook_tracepoint("sched_switch", "count_at_switch", 4);
}

static void disarm_counters(void)
{
	perf_sites_close(&counters);
}

const struct event_source counter_source = {
	.id = SONDE_SOURCE_COUNTER,
	.need = counters_need,
	.prepare = prepare_counters,
	.arm = arm_counters,
	.poll = cpu_events_poll,
	.disarm = disarm_counters,
};
