// SPDX-License-Identifier: GPL-2.0
/* Sites that sample a perf event. Each event has a program, which its followers share. */
#include <bpf/btf.h>

#include "runtime/bpf/sources/perf/site.h"
#include "runtime/bpf/sources/hook.h"

static struct perf_sites samplers;

static u64 samplers_need(const struct sonde_run *run __maybe_unused, struct site_list sites)
{
	return perf_sites_need(sites.n);
}

static int prepare_samplers(struct site_list sites)
{
	if (perf_sites_open(&samplers, sites))
		return -1;
	heap_fix(samplers.v, samplers.n * sizeof(*samplers.v));
	bpf_define("samplers", (s64)samplers.v);
	bpf_define("n_samplers", samplers.n);
	return 0;
}

static int arm_sampler(const struct perf_site *perf, struct cpu_event *cpus)
{
	bool *handlers = handlers_create();

	for (const struct sonde_event *event = &perf->event; event; event = event->follower)
		handlers_add_site(handlers, event->site);
	cpus->program = load_overflow_program(perf->event.site, "on_sample", perf, handlers);
	return cpus->program < 0 ? -1 : cpu_event_start(cpus, perf->event.site);
}

static bool kernel_traces_nmis(void)
{
	struct failure why;
	const struct btf *btf = kernel_btf(&why);

	return btf && btf__find_by_name_kind(btf, "btf_trace_nmi_handler", BTF_KIND_TYPEDEF) > 0;
}

/* Where a PMU's interrupt is no NMI, the next timer finds what it has skipped. */
static int watch_for_skipped_samples(void)
{
	bool any_interrupts = false, any_is_of_cpu = false;

	vec_each_ref(perf, &samplers) {
		any_interrupts |= perf->on && is_interrupting(&perf->event);
		any_is_of_cpu |= perf->on && perf->event.of_cpu;
	}
	if (any_is_of_cpu && kernel_traces_nmis() &&
	    hook_tracepoint("nmi_handler", "count_skipped_samples", 0))
		return -1;
	return any_interrupts ? hook_tracepoint("hrtimer_expire_exit", "count_skipped_samples", 0) :
				0;
}

static int arm_samplers(void)
{
	for (u32 i = 0; i < samplers.n; i++)
		if (samplers.v[i].on && arm_sampler(&samplers.v[i], &samplers.events[i]))
			return -1;
	return watch_for_skipped_samples();
}

static void disarm_samplers(void)
{
	perf_sites_close(&samplers);
}

const struct event_source perf_source = {
	.id = SONDE_SOURCE_PERF,
	.need = samplers_need,
	.prepare = prepare_samplers,
	.arm = arm_samplers,
	.poll = cpu_events_poll,
	.disarm = disarm_samplers,
};
