// SPDX-License-Identifier: GPL-2.0
/*
 * Counters that handlers read. Each CPU counts whatever runs on it, and at a switch what it has
 * counted since the last goes to the thread that leaves. So a thread's count holds across a sleep.
 */
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/core/calls/slot_table.h"
#include "runtime/kernel/support/hook.h"
#include "runtime/kernel/sources/perf/perf.h"

struct readings {
	u64 of[SONDE_MAX_COUNTERS];
};

static struct perf_site counters[SONDE_MAX_COUNTERS];
static u32 n_counters;
static DEFINE_PER_CPU(struct readings, at_switch);
static struct slot_table *threads;
static u64 *totals; /* n_counters for each slot of threads */

/* A CPU that has been offline counts from 0 again. */
static bool count_since_switch(u32 index, u64 *count, bool restart)
{
	u64 *last = &this_cpu_ptr(&at_switch)->of[index], now;

	*count = 0;
	if (!counters[index].cpus || !cpu_event_read(counters[index].cpus, &now))
		return false;
	if (perf_site_covers_current(&counters[index]))
		*count = now < *last ? now : now - *last;
	if (restart)
		*last = now;
	return true;
}

static u64 *totals_at(u32 slot)
{
	return slot == NO_SLOT ? NULL : totals + (size_t)slot * n_counters;
}

static u64 *create_totals(void)
{
	u64 *own = totals_at(slot_claim(threads, (unsigned long)current));

	if (own)
		memset(own, 0, n_counters * sizeof(*own));
	else
		sonde_run_lose(armed_run, SONDE_LOST_TASKS, 1);
	return own;
}

static void on_switch(void *unused, bool preempted, struct task_struct *prev,
		      struct task_struct *next, unsigned int state)
{
	u32 slot = slot_find(threads, (unsigned long)prev);
	u64 *own = totals_at(slot), count;

	for (u32 i = 0; i < n_counters; i++) {
		count_since_switch(i, &count, true);
		if (count && !own && !(state & TASK_DEAD))
			own = create_totals();
		if (own)
			own[i] += count;
	}
	if (state & TASK_DEAD && slot != NO_SLOT)
		slot_release(threads, slot);
}

static struct hook switch_hook = HOOK(sched_switch, on_switch);

const struct sonde_event *host_counter(u64 index)
{
	return index < n_counters ? &counters[index].event : NULL;
}

/* The handler of a thread's beginning runs in its parent, and the thread has counted nothing. */
bool host_read_counter(struct sonde_ctx *c, u32 index, u64 *count)
{
	const u64 *own = totals_at(slot_find(threads, (unsigned long)current));

	if (site_is(c->site, GIVEN_TASK) && c->entry != current)
		return true;
	if (!count_since_switch(index, count, false))
		sonde_lose(c, SONDE_LOST_COUNTS);
	*count += own ? own[index] : 0;
	return true;
}

static int arm_counters(const struct sonde_site **sites, u32 count)
{
	int error = 0;

	if (count > SONDE_MAX_COUNTERS)
		return -EINVAL;
	threads = host_alloc(sizeof(*threads), true);
	totals = host_alloc(sizeof(*totals) * N_SLOTS * count, false);
	if (!threads || !totals)
		return -ENOMEM;
	for (; n_counters < count && !error; n_counters++)
		error = perf_site_open(&counters[n_counters], sites[n_counters]);
	return error ?: hooks_attach(&switch_hook, 1);
}

static void disarm_counters(void)
{
	hooks_detach(&switch_hook, 1);
	for (u32 i = 0; i < n_counters; i++)
		perf_site_close(&counters[i]);
	kvfree(totals);
	kvfree(threads);
}

const struct event_source counter_source = {
	.id = SONDE_SOURCE_COUNTER,
	.arm = arm_counters,
	.disarm = disarm_counters,
};
