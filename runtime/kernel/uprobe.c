// SPDX-License-Identifier: GPL-2.0
/* Sites in programs and libraries. */
#include <linux/ptrace.h>
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/core/nest.h"
#include "runtime/kernel/audience.h"
#include "runtime/kernel/compat.h"
#include "runtime/kernel/group_hit.h"
#include "runtime/kernel/probed_file.h"
#include "runtime/kernel/scope.h"
#include "runtime/kernel/user_calls.h"
#include "runtime/kernel/user_unwind.h"

struct user_probe {
	struct compat_uprobe uprobe;
	struct site_group *group;
	const struct probed_file *file;
	u32 guards; /* the SONDE_SITE_GUARDS flags of its sites */
	bool armed;
	bool choosy; /* some of its sites have an audience */
};

static struct site_groups groups;
static struct user_probe *probes;  /* one for each group */
static struct audience *audiences; /* one for each member */
/* The thread that asked for the arming, while that goes on. */
static struct task_struct *runner;
static struct mm_struct *runner_mm;
static int arming_error;

static const struct user_probe *probe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct user_probe, uprobe.consumer);
}

/* These are the first to come and the last to go. */
static bool guards_unwinder(const struct user_probe *probe)
{
	return probe->guards & SONDE_SITE_UNWINDS;
}

static bool is_for_mm(const struct user_probe *probe, struct mm_struct *mm)
{
	const struct group_member *member;

	if (!scope_has_mm(mm))
		return false;
	group_each(member, probe->group)
		if (!member->audience || audience_has_mm(member->audience, mm))
			return true;
	return false;
}

static bool is_for_current(const struct user_probe *probe)
{
	const struct group_member *member;

	if (!scope_shows_task(current))
		return false;
	if (likely(!probe->choosy))
		return true;
	group_each(member, probe->group)
		if (!member->audience || audience_has_current(member->audience))
			return true;
	return false;
}

/*
 * Decides where breakpoints go, though another tracer's bring other processes to the handlers too.
 * The kernel looks at an instruction only to put the first breakpoint on it, and can say no only
 * while the probe is being registered. So the runner's own mapping of the file gets one.
 */
static COMPAT_UPROBE_FILTER(wants_breakpoint, mm)
{
	return mm == READ_ONCE(runner_mm) || is_for_mm(probe_of(self), mm);
}

/* Returns the room for a call's @entry values. Counts its returns if they will be missed. */
static void *prepare_return(const struct site_group *group, struct pt_regs *regs)
{
	u32 given_up = user_unwind_below(user_stack_pointer(regs));
	void *saved = NULL;

	if (unlikely(given_up))
		sonde_run_lose(armed_run, SONDE_LOST_OTHER_STACK, given_up);
	/* The kernel makes the same test next, and tells nobody. */
	if (likely(current->utask->depth < MAX_URETPROBE_DEPTH)) {
		if (!group->saved_size)
			return NULL;
		saved = user_calls_push(group, user_stack_pointer(regs));
	}
	if (!saved)
		sonde_run_lose(armed_run, SONDE_LOST_USER_RETURNS, group->n_returns);
	return saved;
}

static void end_exception(struct pt_regs *regs)
{
	unsigned long flags;

	user_unwind_end(user_stack_pointer(regs));
	local_irq_save(flags);
	if (sonde_run_is_live(armed_run))
		sonde_nest_unwound(armed_run, (unsigned long)current, user_stack_pointer(regs));
	local_irq_restore(flags);
}

static COMPAT_UPROBE_HANDLER(on_hit, struct uprobe_consumer *consumer, struct pt_regs *regs)
{
	const struct user_probe *probe = probe_of(consumer);
	const struct site_group *group = probe->group;

	if (!is_for_current(probe))
		return is_for_mm(probe, current->mm) ? 0 : UPROBE_HANDLER_REMOVE;
	if (unlikely(guards_unwinder(probe)))
		user_unwind_begin(user_stack_pointer(regs));
	else if (unlikely(probe->guards))
		end_exception(regs);
	if (group->n_returns)
		group_call(group, regs, prepare_return(group, regs));
	else if (probe->choosy)
		group_call(group, regs, NULL);
	else
		group_hit(group, regs);
	return 0;
}

static COMPAT_UPROBE_HANDLER(on_return, struct uprobe_consumer *consumer, unsigned long function,
			     struct pt_regs *regs)
{
	const struct site_group *group = probe_of(consumer)->group;
	void *saved = NULL;

	if (!is_for_current(probe_of(consumer)))
		return 0;
	if (group->saved_size)
		saved = user_calls_pop(group, user_stack_pointer(regs));
	group_return(group, regs, saved);
	return 0;
}

static int refuse(struct user_probe *probe, int error)
{
	const char *path = probe->file->path, *trouble = probed_file_trouble(error);

	if (trouble)
		return group_refuse(&groups, probe->group, "%s %s", path, trouble);
	return group_refuse(&groups, probe->group, "for %s the kernel answers %pe", path,
			    ERR_PTR(error));
}

static int check_site(const struct sonde_site *site, const struct probed_file *probed)
{
	u8 code[CPU_INSTRUCTION_HEAD] = { 0 };
	loff_t offset = site->offset;
	ssize_t size;

	if (IS_ERR(probed->file))
		return PTR_ERR(probed->file);
	if (build_id_differs(&probed->id, site_text(site->build_id)))
		return -ESTALE;
	size = kernel_read(probed->file, code, sizeof(code), &offset);
	if (size <= 0)
		return size ?: -ESTALE;
	return cpu_uprobe_is_safe(code) ? 0 : -ENOTSUPP;
}

static int prepare_member(struct user_probe *probe, struct group_member *member)
{
	struct audience *audience = &audiences[member - groups.members];
	const struct sonde_site *site = member->site;

	if (site->param[SONDE_PARAM_SEMAPHORE])
		probe->uprobe.semaphore = site->param[SONDE_PARAM_SEMAPHORE];
	probe->guards |= site->flags & SONDE_SITE_GUARDS;
	if (!site_has_audience(site) && !probe->guards)
		return 0;
	probe->choosy = true;
	member->audience = audience;
	return audience_init(audience, site);
}

static int prepare_probe(struct user_probe *probe, struct site_group *group)
{
	const struct sonde_site *site = group_site(group);
	struct compat_uprobe *uprobe = &probe->uprobe;
	struct group_member *member;
	int error;

	probe->group = group;
	probe->file = probed_file_get(site_text(site->object));
	if (!probe->file)
		return -ENOMEM;
	error = check_site(site, probe->file);
	if (error)
		return refuse(probe, error);
	group_each(member, group) {
		error = prepare_member(probe, member);
		if (error)
			return error;
	}
	/* On an overlay, what gets mapped is the file underneath. */
	uprobe->inode = d_real_inode(probe->file->file->f_path.dentry);
	uprobe->offset = site->offset;
	uprobe->consumer.filter = wants_breakpoint;
	uprobe->consumer.handler = on_hit;
	if (group->n_returns)
		uprobe->consumer.ret_handler = on_return;
	return 0;
}

static int register_probe(struct user_probe *probe)
{
	int error;

	if (fatal_signal_pending(runner))
		return -EINTR;
	error = compat_uprobe_register(&probe->uprobe);
	probe->armed = !error;
	return error ? refuse(probe, error) : 0;
}

static void register_some(bool guards)
{
	for (u32 i = 0; i < groups.count && !arming_error; i++) {
		if (!probes[i].group->refused && guards_unwinder(&probes[i]) == guards)
			arming_error = register_probe(&probes[i]);
		cond_resched();
	}
}

static void register_probes(struct work_struct *work)
{
	register_some(true);
	register_some(false);
}

/* Returns whether any of the other kind are armed. */
static bool unregister_some(bool guards)
{
	bool others = false;

	for (u32 i = 0; i < groups.count; i++) {
		if (probes[i].armed && guards_unwinder(&probes[i]) == guards)
			compat_uprobe_unregister(&probes[i].uprobe);
		else
			others |= probes[i].armed;
		cond_resched();
	}
	compat_uprobe_wait();
	return others;
}

static bool had_return_probe(const struct inode *inode, loff_t offset)
{
	for (const struct user_probe *probe = probes; probe < probes + groups.count; probe++)
		if (probe->uprobe.offset == offset && probe->uprobe.inode == inode)
			return probe->group->n_returns;
	return false;
}

/* A thread that has been killed cannot write to other processes, and would leave breakpoints. */
static void unregister_probes(struct work_struct *work)
{
	if (!unregister_some(false))
		return;
	user_unwind_release(had_return_probe);
	unregister_some(true);
}

static int follow_calls(void)
{
	u32 saved_size = 0;

	for (u32 i = 0; i < groups.count; i++)
		saved_size = max(saved_size, groups.items[i].saved_size);
	return saved_size ? user_calls_init(saved_size) : 0;
}

static int arm_uprobes(const struct sonde_site **sites, u32 count)
{
	int error = scope_init() ?: groups_init(&groups, sites, count, false);

	if (error)
		return error;
	probes = host_alloc(groups.count * sizeof(*probes), true);
	audiences = host_alloc(count * sizeof(*audiences), true);
	if (!probes || !audiences)
		return -ENOMEM;
	error = follow_calls();
	for (u32 i = 0; i < groups.count && !error; i++) {
		error = prepare_probe(&probes[i], &groups.items[i]);
		cond_resched();
	}
	if (error)
		return error;
	runner = current;
	WRITE_ONCE(runner_mm, current->mm);
	source_call_in_worker(register_probes);
	WRITE_ONCE(runner_mm, NULL);
	return arming_error;
}

static void disarm_uprobes(void)
{
	if (probes)
		source_call_in_worker(unregister_probes);
	user_calls_deinit();
	scope_deinit();
	kvfree(audiences);
	kvfree(probes);
	groups_deinit(&groups);
}

const struct event_source uprobe_source = {
	.id = SONDE_SOURCE_UPROBE,
	.arm = arm_uprobes,
	.disarm = disarm_uprobes,
};
