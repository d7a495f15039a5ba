// SPDX-License-Identifier: GPL-2.0
/* Sites on the kernel's data, each with a debug register on every CPU. */
#include <errno.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>

#include "machine/linux/loadable.h"
#include "runtime/bpf/cpu/cpu.h"
#include "runtime/bpf/sources/perf/cpu_event.h"

static struct watchpoint *watchpoints;
static struct cpu_event *events;
static u32 n_watchpoints;

static u64 watchpoints_need(const struct sonde_run *run __maybe_unused, struct site_list sites)
{
	return sites.n * (sizeof(struct watchpoint) + cpu_event_need());
}

static int prepare_watchpoints(struct site_list sites)
{
	watchpoints = heap_alloc(sites.n * sizeof(*watchpoints));
	if (!watchpoints)
		return source_fail(NULL, "not enough memory to arm the probes");
	events = arena_array(&bpf_arena, struct cpu_event, sites.n);
	n_watchpoints = sites.n;
	vec_each(site, &sites) {
		events[site_index].on = local_events_create();
		if (!events[site_index].on)
			return -1;
		watchpoints[site_index] = (struct watchpoint){ site, events[site_index].on };
	}
	heap_fix(watchpoints, sites.n * sizeof(*watchpoints));
	return 0;
}

static int refuse(const struct sonde_site *site, const char *reason)
{
	if (!(site->flags & SONDE_SITE_OPTIONAL))
		return source_fail(site, "cannot watch this memory: %s", reason);
	sonde_run_lose(bpf_run, SONDE_LOST_SITES, 1);
	return 0;
}

static const char *explain(int error)
{
	switch (error) {
	case -ENOSPC:
		return "all of the CPU's 4 debug registers are in use";
	case -ENOMEM:
		return "not enough kernel memory";
	case -EMFILE:
		return "too many files are open; raise ulimit -n";
	case -EACCES:
	case -EPERM:
		return has_capability(CAP_SYS_ADMIN) ?
			       why_perf_is_forbidden() :
			       "the kernel's memory needs CAP_SYS_ADMIN; add that, or run as root";
	default:
		return "the kernel forbids it";
	}
}

static int arm_at(u32 index, u64 base)
{
	const struct sonde_site *site = watchpoints[index].site;
	struct cpu_event *event = &events[index];
	int error;

	if (base + site->offset < cpu_user_end())
		return refuse(site, "it is at no address of the kernel's");
	event->n_attrs = 1;
	event->attrs[0] = (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_BREAKPOINT,
		.bp_addr = base + site->offset,
		.bp_len = site->param[0],
		.bp_type = site->flags & SONDE_SITE_WRITE ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW,
		.sample_period = 1,
		.pinned = true,
		.disabled = true,
	};
	error = cpu_event_open(event);
	return error ? refuse(site, explain(error)) : cpu_event_start(event, site);
}

static int arm_watchpoint(u32 index)
{
	const struct sonde_site *site = watchpoints[index].site;
	bool *handlers = handlers_create();
	struct failure why;
	u64 base = 0;

	handlers_add_site(handlers, site);
	events[index].program =
		load_overflow_program(site, "on_access", &watchpoints[index], handlers);
	if (events[index].program < 0)
		return -1;
	if (site_text(site->object)[0])
		return refuse(site, "BPF cannot watch a module's data; use the kernel runtime");
	if (site_text(site->symbol)[0] && kernel_symbol(SONDE_KERNEL_ANCHOR, &base, &why))
		return source_fail_with(site, &why);
	return arm_at(index, base);
}

static int arm_watchpoints(void)
{
	for (u32 i = 0; i < n_watchpoints; i++)
		if (arm_watchpoint(i))
			return -1;
	return 0;
}

static void disarm_watchpoints(void)
{
	for (u32 i = 0; i < n_watchpoints; i++)
		cpu_event_close(&events[i]);
}

const struct event_source watchpoint_source = {
	.id = SONDE_SOURCE_WATCHPOINT,
	.need = watchpoints_need,
	.prepare = prepare_watchpoints,
	.arm = arm_watchpoints,
	.poll = cpu_events_poll,
	.disarm = disarm_watchpoints,
};
