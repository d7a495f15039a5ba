// SPDX-License-Identifier: GPL-2.0
/*
 * Counters that handlers read. Each processor counts whatever runs on it, and at a switch what it
 * has counted since the last goes to the thread that leaves.
 */
#include "runtime/bpf/inside/perf/site.h"

#define COUNTERS ((const struct perf_site *)SETTING(counters))
#define N_COUNTERS ((u32)SETTING(n_counters))
#define COUNTS ((struct thread_counts *)SETTING(thread_counts))
#define SWITCHES ((struct processor_switches *)SETTING(switches))

#define TASK_DEAD 0x80

/* Gives a count, or a negative errno. Some kernels keep its newer sibling from tracepoints. */
s64 bpf_read_event(s64 map, u64 index) HELPER(perf_event_read, "mn");

/* Returns false if it should count on this processor, and does not. */
static bool count_since_switch(u32 processor, u32 index, u64 *count, bool restart)
{
	const struct perf_site *counter = &COUNTERS[index];
	struct local_event *local;
	u64 now;

	*count = 0;
	if (!counter->on)
		return false;
	local = &counter->on[processor];
	now = bpf_read_event(SETTING(counter_map), processor * N_COUNTERS + index);
	if ((s64)now < 0)
		return local->is_of_other_kind;
	/* A processor that has been offline counts from 0 again. */
	if (perf_site_covers_current(counter))
		*count = now - (now < local->count_at_switch ? 0 : local->count_at_switch);
	if (restart)
		local->count_at_switch = now;
	return true;
}

static u64 *totals_in(u32 slot)
{
	return slot == NO_SLOT ? NULL : &COUNTS->totals[slot * N_COUNTERS];
}

static u64 *start_totals(struct context *context)
{
	u64 *totals = totals_in(slot_claim(&COUNTS->threads, bpf_current_task()));

	if (totals)
		memset(totals, 0, N_COUNTERS * sizeof(*totals));
	else
		sonde_lose(&context->cpu->ctx, SONDE_LOST_TASKS);
	return totals;
}

ENTRY(count_at_switch, u64 key UNUSED)
{
	u32 slot = slot_find(&COUNTS->threads, bpf_current_task());
	bool is_dead = context->words[3] & TASK_DEAD;
	u64 *totals = totals_in(slot), count;

	SWITCHES[context->processor].count++;
	for (u32 i = 0; i < N_COUNTERS; i++) {
		count_since_switch(context->processor, i, &count, true);
		if (count && !totals && !is_dead)
			totals = start_totals(context);
		if (totals)
			totals[i] += count;
	}
	if (is_dead && slot != NO_SLOT)
		slot_release(&COUNTS->threads, slot);
}

const struct sonde_event *host_counter(u64 index)
{
	return index < N_COUNTERS ? &COUNTERS[index].event : NULL;
}

/* A handler stays on its processor, but can be preempted between the two parts of the sum. */
static bool count_thread(u32 processor, u32 index, u64 *count)
{
	const u64 *totals;
	bool is_counted;
	u64 switches;

	do {
		switches = load_acquire(&SWITCHES[processor].count);
		totals = totals_in(slot_find(&COUNTS->threads, bpf_current_task()));
		is_counted = count_since_switch(processor, index, count, false);
		*count += totals ? load_acquire(&totals[index]) : 0;
	} while (switches != load_acquire(&SWITCHES[processor].count));
	return is_counted;
}

/* The handler of a thread's beginning runs in its parent, and the thread has counted nothing. */
bool host_read_counter(struct sonde_ctx *c, u32 index, u64 *count)
{
	if (N_COUNTERS && hit_task(c) == bpf_current_task() &&
	    !count_thread(context_of(c)->processor, index, count))
		sonde_lose(c, SONDE_LOST_COUNTS);
	return true;
}
