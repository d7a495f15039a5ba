// SPDX-License-Identifier: GPL-2.0
/* Sites that sample a perf event. Their handlers get the registers of the interrupted code. */
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/cpu_event.h"

static struct cpu_event **events;
static u32 n_events;

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

static int arm_site(const struct sonde_site *site)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = site->param[0],
		.config = site->param[1],
		.sample_period =
			site->param[2] * (site->flags & SONDE_SITE_JIFFIES ? TICK_NSEC : 1),
		.pinned = true,
	};
	struct cpu_event *event;

	if ((s64)attr.sample_period < (is_clock(&attr) ? SONDE_MIN_PERIOD_NS : 1))
		return -EINVAL;
	event = cpu_event_create(&attr, site);
	if (IS_ERR(event)) {
		source_fail(site, "cannot sample: the kernel's perf events answer %pe", event);
		return PTR_ERR(event);
	}
	events[n_events++] = event;
	return 0;
}

static int arm_samplers(const struct sonde_site **sites, u32 count)
{
	int error = 0;

	events = host_alloc(count * sizeof(*events), false);
	if (!events)
		return -ENOMEM;
	for (u32 i = 0; i < count && !error; i++)
		error = arm_site(sites[i]);
	return error;
}

static void disarm_samplers(void)
{
	for (u32 i = 0; i < n_events; i++)
		cpu_event_destroy(events[i]);
	kvfree(events);
}

const struct event_source perf_source = {
	.id = SONDE_SOURCE_PERF,
	.arm = arm_samplers,
	.disarm = disarm_samplers,
};
