// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel skips a perf program while a kprobe's or another perf program runs on that processor,
 * and tells nobody. But it stamps the event at each overflow, in order to throttle it. Programs on
 * raw tracepoints are not skipped, so one that follows each interrupt looks for a stamp that the
 * event's own program has not seen. Unlike a sum of periods, that is not misled by a late timer.
 */
#include "runtime/bpf/inside/perf/overflows.h"

#define SAMPLERS ((const struct perf_site *)SETTING(samplers))
/* The overflows in this tick, of an event that is stopped until the next. */
#define THROTTLED (~0U)

/* The number of the tick, and in the low half the overflows in it: none after a throttling. */
static u64 stamp_of(u64 event)
{
	return FIELD(event, perf_event, hw.interrupts_seq) << 32 |
	       (u32)FIELD(event, perf_event, hw.interrupts);
}

void note_overflow(struct context *context, struct local_event *on)
{
	struct local_event *local = &on[context->processor];
	u64 event = load_relaxed(&local->address);

	local->n_seen++;
	if (!event)
		return;
	local->stamp = stamp_of(event);
	if ((u32)local->stamp == THROTTLED && run_is_live())
		sonde_lose(&context->cpu->ctx, SONDE_LOST_THROTTLED);
}

/* An NMI may bring a sample meanwhile. */
static bool has_unseen_overflow(struct local_event *local)
{
	u64 event = load_acquire(&local->address), seen = load_acquire(&local->stamp);
	u64 stamp = event ? stamp_of(event) : seen;

	return stamp != seen && (u32)stamp &&
	       __atomic_compare_exchange_n(&local->stamp, &seen, stamp, false, __ATOMIC_RELAXED,
					   __ATOMIC_RELAXED);
}

ENTRY(count_skipped_samples, u64 key UNUSED)
{
	for (const struct perf_site *perf = SAMPLERS; perf < SAMPLERS + SETTING(n_samplers); perf++)
		if (perf->on && has_unseen_overflow(&perf->on[context->processor]) &&
		    run_is_live() && perf_site_covers_current(perf))
			sonde_lose(&context->cpu->ctx, SONDE_LOST_ECLIPSED);
}

/* Answers with the address, the stamp and the running time of an event of the agent's. */
ENTRY(inspect_event, u64 fd)
{
	u64 files = FIELD(FIELD(CURRENT(files), files_struct, fdt), fdtable, fd);
	u64 event = FIELD(peek(files + fd * 8, 8), file, private_data);

	context->words[0] = event;
	context->words[1] = stamp_of(event);
	context->words[2] = FIELD(event, perf_event, total_time_running);
}

ENTRY(note_hotplug, u64 key UNUSED)
{
	__atomic_fetch_add((u64 *)SETTING(hotplug_steps), 1, __ATOMIC_RELAXED);
}
