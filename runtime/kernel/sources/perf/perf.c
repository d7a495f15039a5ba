// SPDX-License-Identifier: GPL-2.0
/* Sites that sample a perf event. Their handlers get the registers of the interrupted code. */
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/sources/perf/encodings.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/sources/perf/interrupted.h"
#include "runtime/kernel/sources/perf/perf.h"
#include "runtime/kernel/stacks/symbols.h"

/* What the kernel leaves in hw.interrupts of an event that it stops until the next tick. */
#define THROTTLED (~0ULL)

static struct perf_site *samplers;
static u32 n_samplers;

/*
 * A precise sample is of user mode by its instruction, but by the time of its interrupt the thread
 * may have entered the kernel. Either way, the registers that its stack goes by are the task's.
 */
static struct pt_regs *with_user_registers(struct pt_regs *sampled, struct pt_regs *copy,
					   struct sonde_sample *sample)
{
	if (!user_mode(sampled) || !user_mode(task_pt_regs(current)))
		return sampled;
	*copy = *task_pt_regs(current);
	sample->interrupted_pc = instruction_pointer(copy);
	instruction_pointer_set(copy, instruction_pointer(sampled));
	return copy;
}

static bool is_in_transit(const struct sonde_event *event, struct pt_regs *sampled)
{
	struct pt_regs *regs = event->precision ? interrupted_registers(sampled) : sampled;

	return regs && interrupted_in_transit(regs);
}

static void on_overflow(struct perf_event *overflown, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const struct sonde_event *event = overflown->overflow_handler_context;
	u64 source = data->sample_flags & PERF_SAMPLE_DATA_SRC ? data->data_src.val : 0;
	struct sonde_sample sample = {
		.period = event->frequency ? data->period : event->period,
		.address = data->sample_flags & PERF_SAMPLE_ADDR ? data->addr : 0,
	};
	struct pt_regs copy;

	if (unlikely(overflown->hw.interrupts == THROTTLED))
		sonde_run_lose(armed_run, SONDE_LOST_THROTTLED, 1);
	if (event->of_cpu)
		sample.in_transit = is_in_transit(event, regs);
	if (event->precision)
		regs = with_user_registers(regs, &copy, &sample);
	for (; event; event = smp_load_acquire(&event->follower)) {
		sample.event = event;
		if (sonde_event_takes(event, !user_mode(regs), source) &&
		    perf_site_covers_current(container_of(event, struct perf_site, event)) &&
		    hit_is_allowed())
			hit_site(event->site, regs, &sample);
	}
}

/*
 * A module cannot make a group of its events. Pinned ones that do not fit fail at once, though.
 *
 * Unless a reader is to be woken for each sample, Intel's driver lets precise ones pile up, and
 * writes them to a ring that we do not have, without calling the handler.
 */
static void describe(const struct sonde_event *event, u32 pmu, struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){
		SONDE_EVENT_ATTR(event, pmu),
		.sample_type = PERF_SAMPLE_IP | (event->data ? PERF_SAMPLE_ADDR : 0),
		.pinned = true,
		.wakeup_events = 1,
	};
	if (event->traits & SONDE_ENCODING_OPERATIONS)
		attr->sample_type |= PERF_SAMPLE_DATA_SRC;
}

/* These would take pointers into the console's memory, or run handlers that are not ours. */
static bool is_unsafe(const struct sonde_event *event, u32 type)
{
	return type == PERF_TYPE_BREAKPOINT || (type >= PERF_TYPE_MAX && !event->of_cpu);
}

static int open_event(struct sonde_event *event)
{
	struct perf_site *perf = container_of(event, struct perf_site, event);
	struct perf_event_attr attrs[SONDE_MAX_PMUS];
	int error = event->precision ? interrupted_watch() : 0;
	struct cpu_event *cpus;

	if (error)
		return error;
	for (u32 i = 0; i < event->n_pmus; i++) {
		if (is_unsafe(event, event->on[i].type))
			return -EOPNOTSUPP;
		describe(event, i, &attrs[i]);
	}
	cpus = cpu_event_create(attrs, event->n_pmus, event->traits & SONDE_ENCODING_CONFINED,
				event->period ? on_overflow : NULL, event);
	if (IS_ERR(cpus))
		return PTR_ERR(cpus);
	perf->cpus = cpus;
	return 0;
}

static void close_event(struct sonde_event *event)
{
	struct perf_site *perf = container_of(event, struct perf_site, event);

	cpu_event_destroy(perf->cpus);
	perf->cpus = NULL;
}

int perf_site_open(struct perf_site *perf, const struct sonde_site *site)
{
	static struct sonde_event_opener opener = {
		.encode = encodings_find,
		.open = open_event,
		.close = close_event,
		.tick_ns = TICK_NSEC,
	};
	int error = 0;

	perf->scoped = site->flags & SONDE_EVENT_SCOPED;
	if (perf->scoped)
		error = scope_init() ?: process_filter_init(&perf->filter, site);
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
	close_event(&perf->event);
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
	interrupted_unwatch();
	symbols_forget();
	kvfree(samplers);
}

const struct event_source perf_source = {
	.id = SONDE_SOURCE_PERF,
	.arm = arm_samplers,
	.disarm = disarm_samplers,
};
