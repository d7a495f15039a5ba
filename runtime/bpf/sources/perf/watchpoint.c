// SPDX-License-Identifier: GPL-2.0
/* Sites on the kernel's data or the target's, each with a debug register on every CPU. */
#include <errno.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>

#include "lib/proc.h"
#include "machine/linux/loadable.h"
#include "runtime/bpf/cpu/cpu.h"
#include "runtime/bpf/sources/kernel_code/modules.h"
#include "runtime/bpf/sources/perf/cpu_event.h"

/*
 * To open or close a breakpoint takes a grace period, which a module's loader would hold up. So one
 * is moved instead, and without its module it watches this address, which nothing ever touches.
 */
#define PARKED (-4096ULL)

#define OTHER_BUILD "it belongs to another build than the script was compiled for"

static struct watchpoint *watchpoints;
static struct cpu_event *events;
static u32 n_watchpoints;

static u64 watchpoints_need(const struct sonde_run *run __maybe_unused, struct site_list sites)
{
	return sites.n * (sizeof(struct watchpoint) + cpu_event_need() + MODULE_WATCH_NEED);
}

static int prepare_watchpoint(u32 index, const struct sonde_site *site)
{
	struct watchpoint *watchpoint = &watchpoints[index];
	const char *module = site_text(site->object);

	watchpoint->site = site;
	watchpoint->on = events[index].on = local_events_create();
	watchpoint->watch = module[0] ? module_watch(module) : NULL;
	if (site->param[SONDE_PARAM_IN_TARGET] && sonde_run_target(bpf_run))
		watchpoint->filter.process =
			task_status((pid_t)sonde_run_target(bpf_run), "Tgid", 0);
	heap_fix(watchpoint, offsetof(struct watchpoint, load));
	return !watchpoint->on || (module[0] && !watchpoint->watch) ? -1 : 0;
}

static int prepare_watchpoints(struct site_list sites)
{
	watchpoints = heap_alloc(sites.n * sizeof(*watchpoints));
	if (!watchpoints)
		return source_fail(NULL, "not enough memory to arm the probes");
	events = arena_array(&bpf_arena, struct cpu_event, sites.n);
	n_watchpoints = sites.n;
	vec_each(site, &sites)
		if (prepare_watchpoint(site_index, site))
			return -1;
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

static int open_at(struct cpu_event *event, const struct sonde_site *site, u64 address)
{
	event->n_attrs = 1;
	event->attrs[0] = (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_BREAKPOINT,
		.bp_addr = address,
		.bp_len = site->param[0],
		.bp_type = site->flags & SONDE_SITE_WRITE ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW,
		.sample_period = 1,
		.pinned = true,
		.disabled = true,
		/* Or a handler that reads the variable would be a hit itself. */
		.exclude_kernel =
			site->param[SONDE_PARAM_IN_TARGET] && !(site->flags & SONDE_SITE_WRITE),
	};
	return cpu_event_open(event);
}

static int arm_at(u32 index, u64 address)
{
	const struct sonde_site *site = watchpoints[index].site;
	struct cpu_event *event = &events[index];
	bool *handlers = handlers_create();
	int error;

	if (!site->param[SONDE_PARAM_IN_TARGET] && address < cpu_user_end())
		return refuse(site, "it is at no address of the kernel's");
	error = open_at(event, site, address);
	if (error)
		return refuse(site, explain(error));
	handlers_add_site(handlers, site);
	event->program = load_overflow_program(site, "on_access", &watchpoints[index], handlers);
	return event->program < 0 ? -1 : cpu_event_start(event, site);
}

static int move_into(u32 index, const struct kernel_module *module)
{
	const struct sonde_site *site = watchpoints[index].site;
	u64 base = module_symbol(module, site_text(site->symbol));
	int error;

	if (is_of_other_build(site, module))
		return refuse(site, OTHER_BUILD);
	if (!base)
		return refuse(site, "the module keeps no symbol for it");
	error = cpu_event_move(&events[index], base + site->offset);
	if (error)
		return refuse(site, explain(error));
	store_release(&watchpoints[index].load, load_acquire(&module->watch->n_loads));
	return 0;
}

static int arm_in_module(const struct kernel_module *module)
{
	for (u32 i = 0; i < n_watchpoints; i++)
		if (watchpoints[i].watch == module->watch && events[i].fds && move_into(i, module))
			return -1;
	return 0;
}

static int arm_in_target(u32 index)
{
	const struct sonde_site *site = watchpoints[index].site;
	const u32 target = sonde_run_target(bpf_run);

	if (!target)
		return refuse(site, "name its process with -c or -x");
	if ((site->param[SONDE_PARAM_ONLY_TARGET] ?: target) != target)
		return refuse(site, "its address was looked up in another process");
	if (watchpoints[index].filter.process <= 0)
		return refuse(site, "its process has ended");
	if (site->offset >= cpu_user_end())
		return refuse(site, "it is at no address of a process");
	return arm_at(index, site->offset);
}

static int arm_watchpoint(u32 index)
{
	const struct sonde_site *site = watchpoints[index].site;
	struct failure why;
	u64 base = 0;

	if (site->param[SONDE_PARAM_IN_TARGET])
		return arm_in_target(index);
	if (watchpoints[index].watch)
		return arm_at(index, PARKED);
	if (is_of_other_build(site, NULL))
		return refuse(site, OTHER_BUILD);
	if (site_text(site->symbol)[0] && kernel_symbol(SONDE_KERNEL_ANCHOR, &base, &why))
		return source_fail_with(site, &why);
	return arm_at(index, base + site->offset);
}

static int arm_watchpoints(void)
{
	static const struct module_follower follower = { .arrive = arm_in_module };

	for (u32 i = 0; i < n_watchpoints; i++)
		if (arm_watchpoint(i))
			return -1;
	for (u32 i = 0; i < n_watchpoints; i++)
		if (watchpoints[i].watch && module_follow(watchpoints[i].watch->name, &follower))
			return -1;
	return 0;
}

static u64 poll_watchpoints(void)
{
	for (u32 i = 0; i < n_watchpoints; i++) {
		if (watchpoints[i].load && !watchpoint_is_valid(&watchpoints[i])) {
			store_release(&watchpoints[i].load, 0);
			cpu_event_move(&events[i], PARKED);
		}
	}
	modules_poll();
	return cpu_events_poll();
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
	.poll = poll_watchpoints,
	.disarm = disarm_watchpoints,
};
