// SPDX-License-Identifier: GPL-2.0
/* Sites that sample a perf event. Their handlers get the registers of the interrupted code. */
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/perf.h"
#include "runtime/kernel/symbols.h"

/* What the kernel leaves in hw.interrupts of an event that it stops until the next tick. */
#define THROTTLED (~0ULL)

static struct perf_site *samplers;
static u32 n_samplers;

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const struct perf_site *perf = event->overflow_handler_context;
	struct sonde_sample sample = {
		.event = &perf->event,
		.period = perf->event.frequency ? data->period : perf->event.period,
		.address = data->sample_flags & PERF_SAMPLE_ADDR ? data->addr : 0,
	};

	if (unlikely(event->hw.interrupts == THROTTLED))
		sonde_run_lose(armed_run, SONDE_LOST_THROTTLED, 1);
	if (perf_site_covers_current(perf) && hit_is_allowed())
		hit_site(perf->event.site, regs, &sample);
}

/* A module cannot make a group of its events. Pinned ones that do not fit fail at once, though. */
static int open_event(struct sonde_event *event)
{
	struct perf_site *perf = container_of(event, struct perf_site, event);
	const struct perf_event_attr attr = {
		SONDE_EVENT_ATTR(event),
		.sample_type = PERF_SAMPLE_IP | (event->data ? PERF_SAMPLE_ADDR : 0),
		.pinned = true,
	};
	struct cpu_event *cpus;

	/*
	 * These would take pointers into the console's memory, or run handlers that are not
	 * ours.
	 */
	if (attr.type == PERF_TYPE_BREAKPOINT || (attr.type >= PERF_TYPE_MAX && !event->of_cpu))
		return -EOPNOTSUPP;
	cpus = cpu_event_create(&attr, event->period ? on_overflow : NULL, perf);
	if (IS_ERR(cpus))
		return PTR_ERR(cpus);
	perf->cpus = cpus;
	return 0;
}

int perf_site_open(struct perf_site *perf, const struct sonde_site *site)
{
	static const struct sonde_event_opener opener = { open_event, TICK_NSEC };
	int error = 0;

	perf->scoped = site->flags & SONDE_EVENT_SCOPED;
	if (perf->scoped)
		error = scope_init() ?: audience_init(&perf->audience, site);
	if (error)
		return error;
	return sonde_event_open(armed_run, site, &opener, &perf->event) ? 0 : -SOURCE_REPORTED;
}

void perf_site_close(struct perf_site *perf)
{
	char text[SONDE_EVENT_MESSAGE];
	u64 enabled, running;

	if (perf->cpus && perf->event.of_cpu) {
		cpu_event_times(perf->cpus, &enabled, &running);
		if (sonde_event_describe_share(&perf->event, enabled, running, text))
			sonde_run_report(armed_run, SONDE_OK, NULL, text);
	}
	cpu_event_destroy(perf->cpus);
	perf->cpus = NULL;
	if (perf->scoped)
		scope_deinit();
}

static int arm_samplers(const struct sonde_site **sites, u32 count)
{
	int error = 0;

	samplers = host_alloc(count * sizeof(*samplers), true);
	if (!samplers)
		return -ENOMEM;
	symbols_remember();
	for (; n_samplers < count && !error; n_samplers++)
		error = perf_site_open(&samplers[n_samplers], sites[n_samplers]);
	return error;
}

static void disarm_samplers(void)
{
	for (u32 i = 0; i < n_samplers; i++)
		perf_site_close(&samplers[i]);
	symbols_forget();
	kvfree(samplers);
}

const struct event_source perf_source = {
	.id = SONDE_SOURCE_PERF,
	.arm = arm_samplers,
	.disarm = disarm_samplers,
};
