// SPDX-License-Identifier: GPL-2.0
/* Sites on the kernel's data, or the target's. Handlers run just after the access, as if in an NMI.
 */
#include <linux/cred.h>
#include <linux/hw_breakpoint.h>
#include <linux/kallsyms.h>
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/stacks/build_id.h"
#include "runtime/kernel/sources/perf/cpu_event.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/support/loaded_module.h"
#include "runtime/kernel/tasks/pids.h"

struct watchpoint {
	const struct sonde_site *site;
	struct cpu_event *event; /* while it is armed */
	pid_t process;		 /* whose memory it is in; 0 for the kernel's */
};

static struct watchpoint *watchpoints;
static u32 n_watchpoints;
static bool following_modules;
/* Watching the kernel takes CAP_SYS_ADMIN, which the loader of a module need not have. */
static const struct cred *credentials;
static DEFINE_MUTEX(watchpoints_lock);

static void on_access(struct perf_event *perf, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct watchpoint *watchpoint = perf->overflow_handler_context;

	if ((!watchpoint->process || watchpoint->process == current->tgid) && hit_is_allowed())
		hit_site(watchpoint->site, regs, NULL);
}

static int refuse(const struct sonde_site *site, const char *reason)
{
	if (site->flags & SONDE_SITE_OPTIONAL) {
		sonde_run_lose(armed_run, SONDE_LOST_SITES, 1);
		return 0;
	}
	source_fail(site, "cannot watch this memory: %s", reason);
	return -EINVAL;
}

static const char *explain(int error)
{
	switch (error) {
	case -ENOSPC:
		return "all of the CPU's " __stringify(HBP_NUM) " debug registers are in use";
	case -ENOMEM:
		return "not enough kernel memory";
	default:
		return "the kernel forbids it";
	}
}

static int arm_at(struct watchpoint *watchpoint, unsigned long base, const struct build_id *id)
{
	const struct sonde_site *site = watchpoint->site;
	struct perf_event_attr attr;
	struct cpu_event *event;

	hw_breakpoint_init(&attr);
	attr.bp_addr = base + site->offset;
	attr.bp_len = site->param[0];
	attr.bp_type = site->flags & SONDE_SITE_WRITE ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW;
	if (id->text[0] && build_id_differs(id, site_text(site->build_id)))
		return refuse(site, "it belongs to another build than the script was compiled for");
	if (!watchpoint->process && attr.bp_addr < TASK_SIZE_MAX)
		return refuse(site, "it is at no address of the kernel's");
	if (watchpoint->process && attr.bp_addr >= TASK_SIZE_MAX)
		return refuse(site, "it is at no address of a process");
	/* Or a handler that reads the variable would be a hit itself. */
	attr.exclude_kernel = watchpoint->process && attr.bp_type == HW_BREAKPOINT_RW;
	event = cpu_event_create(&attr, 1, false, on_access, watchpoint);
	if (IS_ERR(event))
		return refuse(site, explain(PTR_ERR(event)));
	watchpoint->event = event;
	return 0;
}

static int arm_in_module(struct watchpoint *watchpoint, const struct module *module)
{
	unsigned long base;
	struct build_id id;

	if (!module || watchpoint->event)
		return 0;
	build_id_of_module(&id, module);
	base = module_symbol(module, site_text(watchpoint->site->symbol));
	return base ? arm_at(watchpoint, base, &id) :
		      refuse(watchpoint->site, "the module keeps no symbol for it");
}

static int arm_in_target(struct watchpoint *watchpoint)
{
	u32 target = sonde_run_target(armed_run);

	if (!target)
		return refuse(watchpoint->site, "name its process with -c or -x");
	if ((watchpoint->site->param[SONDE_PARAM_ONLY_TARGET] ?: target) != target)
		return refuse(watchpoint->site, "its address was looked up in another process");
	watchpoint->process = pids_find_process(target);
	if (!watchpoint->process)
		return refuse(watchpoint->site, "its process has ended");
	return arm_at(watchpoint, 0, &(struct build_id){});
}

static int arm_watchpoint(struct watchpoint *watchpoint)
{
	const struct sonde_site *site = watchpoint->site;
	struct build_id id;

	if (site->param[SONDE_PARAM_IN_TARGET])
		return arm_in_target(watchpoint);
	if (site_text(site->object)[0])
		return arm_in_module(watchpoint, loaded_module(site_text(site->object)));
	build_id_of_kernel(&id);
	/* The symbol is SONDE_KERNEL_ANCHOR. */
	return arm_at(watchpoint, site_text(site->symbol)[0] ? (unsigned long)sprint_symbol : 0,
		      &id);
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct cred *loader = override_creds(credentials);
	const struct module *module = data;

	mutex_lock(&watchpoints_lock);
	for (struct watchpoint *at = watchpoints; at < watchpoints + n_watchpoints; at++) {
		if (strcmp(site_text(at->site->object), module->name))
			continue;
		if (state == MODULE_STATE_COMING) {
			arm_in_module(at, module);
		} else if (state == MODULE_STATE_GOING) {
			cpu_event_destroy(at->event);
			at->event = NULL;
		}
	}
	mutex_unlock(&watchpoints_lock);
	revert_creds(loader);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

static int arm_watchpoints(const struct sonde_site **sites, u32 count)
{
	int error;

	credentials = get_current_cred();
	watchpoints = host_alloc(count * sizeof(*watchpoints), true);
	if (!watchpoints)
		return -ENOMEM;
	for (; n_watchpoints < count; n_watchpoints++)
		watchpoints[n_watchpoints].site = sites[n_watchpoints];
	error = register_module_notifier(&module_notifier);
	following_modules = !error;
	mutex_lock(&watchpoints_lock);
	for (u32 i = 0; i < count && !error; i++)
		error = arm_watchpoint(&watchpoints[i]);
	mutex_unlock(&watchpoints_lock);
	return error;
}

static void disarm_watchpoints(void)
{
	if (following_modules)
		unregister_module_notifier(&module_notifier);
	for (u32 i = 0; i < n_watchpoints; i++)
		cpu_event_destroy(watchpoints[i].event);
	kvfree(watchpoints);
	put_cred(credentials);
}

const struct event_source watchpoint_source = {
	.id = SONDE_SOURCE_WATCHPOINT,
	.arm = arm_watchpoints,
	.disarm = disarm_watchpoints,
};
