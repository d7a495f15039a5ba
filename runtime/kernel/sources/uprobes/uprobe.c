// SPDX-License-Identifier: GPL-2.0
/* Arms the sites in programs and libraries. */
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/tasks/process_filter.h"
#include "runtime/kernel/tasks/scope.h"
#include "runtime/kernel/sources/uprobes/semaphores.h"
#include "runtime/kernel/sources/uprobes/uprobe.h"
#include "runtime/kernel/sources/uprobes/uprobe_hit.h"
#include "runtime/kernel/sources/uprobes/user_calls.h"
#include "runtime/kernel/sources/uprobes/user_returns.h"
#include "runtime/kernel/sources/uprobes/user_unwind.h"

#include "port_uprobe.h"

/* The probes for one batch of sites. */
struct probe_set {
	struct list_head link;
	struct site_groups groups;
	struct user_probe *probes;	/* one for each group */
	struct process_filter *filters; /* one for each member */
	const struct sonde_site *sites[];
};

#define each_probe(set, probe)                         \
	for (struct user_probe *probe = (set)->probes; \
	     probe && probe < (set)->probes + (set)->groups.count; probe++)

/* Guards all below, from when files are followed. */
static DEFINE_MUTEX(sets_lock);
static LIST_HEAD(sets); /* the newest first */
static const struct sonde_site_batch *last_batch;
static bool following_files;
static u32 room_to_save; /* for each call that is followed */
static bool following_calls;
/* The thread that asked for the arming, while that goes on. */
static struct task_struct *runner;
static int arming_error;

/* These are the first to come and the last to go. */
static bool guards_unwinder(const struct user_probe *probe)
{
	return probe->group->flags & (SONDE_SITE_UNWINDS | SONDE_SITE_WALKS);
}

static int refuse(struct probe_set *set, struct user_probe *probe, int error)
{
	const char *path = probe->file->path, *trouble = probed_file_trouble(error);

	if (trouble)
		return group_refuse(&set->groups, probe->group, "%s %s", path, trouble);
	return group_refuse(&set->groups, probe->group, "for %s the kernel answers %pe", path,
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

static int prepare_member(struct probe_set *set, struct user_probe *probe,
			  struct group_member *member)
{
	struct process_filter *filter = &set->filters[member - set->groups.members];
	const struct sonde_site *site = member->site;

	if (site->param[SONDE_PARAM_SEMAPHORE])
		probe->uprobe.semaphore = site->param[SONDE_PARAM_SEMAPHORE];
	if (!site_has_filter(site))
		return 0;
	probe->choosy = true;
	member->filter = filter;
	return process_filter_init(filter, site);
}

static int prepare_probe(struct probe_set *set, struct user_probe *probe)
{
	const struct sonde_site *site = group_site(probe->group);
	struct group_member *member;
	int error;

	probe->file = probed_file_get(site_text(site->object));
	if (!probe->file)
		return -ENOMEM;
	error = probe->group->saved_size > room_to_save ? -E2BIG : check_site(site, probe->file);
	if (error)
		return refuse(set, probe, error);
	group_each(member, probe->group) {
		error = prepare_member(set, probe, member);
		if (error)
			return error;
	}
	/* On an overlay, what gets mapped is the file underneath. */
	probe->uprobe.inode = d_real_inode(probe->file->file->f_path.dentry);
	probe->uprobe.offset = site->offset;
	user_probe_set_handlers(probe);
	return 0;
}

static int register_probe(struct probe_set *set, struct user_probe *probe)
{
	int error;

	if (fatal_signal_pending(runner))
		return -EINTR;
	error = compat_uprobe_register(&probe->uprobe);
	if (error)
		return refuse(set, probe, error);
	probe->armed = true;
	/* A process that waits for later sites has yet to run the file's first code. */
	if (probe->group->flags & SONDE_SITE_RAISES && !sonde_run_is_live(armed_run))
		semaphores_add_everywhere(probe->group, probe->uprobe.inode, 1);
	return 0;
}

static void register_some(struct probe_set *set, bool guards)
{
	each_probe(set, probe)
	{
		if (!arming_error && !probe->group->refused && guards_unwinder(probe) == guards)
			arming_error = register_probe(set, probe);
		cond_resched();
	}
}

static void register_newest(struct work_struct *work)
{
	struct probe_set *set = list_first_entry(&sets, struct probe_set, link);

	register_some(set, true);
	register_some(set, false);
}

static void unregister_probe(struct user_probe *probe)
{
	compat_uprobe_unregister(&probe->uprobe);
	if (probe->group->flags & SONDE_SITE_RAISES)
		semaphores_add_everywhere(probe->group, probe->uprobe.inode, -1);
}

/* Returns whether any of the other kind are armed. */
static bool unregister_some(bool guards)
{
	struct probe_set *set;
	bool others = false;

	list_for_each_entry(set, &sets, link)
		each_probe(set, probe)
		{
			if (probe->armed && guards_unwinder(probe) == guards)
				unregister_probe(probe);
			else
				others |= probe->armed;
			cond_resched();
		}
	compat_uprobe_wait();
	return others;
}

static bool had_leap(const struct inode *inode, loff_t offset)
{
	struct probe_set *set;

	list_for_each_entry(set, &sets, link)
		each_probe(set, probe) if (probe->uprobe.offset == offset &&
					   probe->uprobe.inode == inode &&
					   group_leaps(probe->group)) return true;
	return false;
}

/* A thread that has been killed cannot write to other processes, and would leave breakpoints. */
static void unregister_probes(struct work_struct *work)
{
	if (!unregister_some(false))
		return;
	user_unwind_release(had_leap);
	unregister_some(true);
}

/* A later group may have a site for any of the handlers. */
static u32 room_for_all_handlers(void)
{
	u32 room = 0;

	for (u32 i = 0; i < sonde_script.n_handlers; i++)
		room += sizeof(struct saved_entry) +
			ALIGN(sonde_script.handlers[i].entry_size, sizeof(u64));
	return room;
}

static int follow_calls(const struct probe_set *set)
{
	bool needed = false;

	if (following_calls)
		return 0;
	if (sonde_script.uses & SONDE_USES_LATE_SITES)
		room_to_save = room_for_all_handlers();
	each_probe(set, probe)
	{
		needed |= probe->group->n_returns;
		room_to_save = max(room_to_save, probe->group->saved_size);
	}
	following_calls = needed;
	return needed ? user_calls_init(room_to_save) : 0;
}

static int group_sites(struct probe_set *set, const struct sonde_site_batch *batch)
{
	u32 count = 0;
	int error;

	for (const struct sonde_site *site = batch->sites; site < batch->sites + batch->count;
	     site++)
		if (site->source == SONDE_SOURCE_UPROBE && !sonde_site_is_pending(site))
			set->sites[count++] = site;
	if (!count)
		return 0;
	error = groups_init(&set->groups, set->sites, count, false);
	if (error)
		return error;
	set->filters = host_alloc(count * sizeof(*set->filters), true);
	if (set->filters)
		set->probes = host_alloc(set->groups.count * sizeof(*set->probes), true);
	each_probe(set, probe) probe->group = &set->groups.items[probe - set->probes];
	return set->probes ? 0 : -ENOMEM;
}

static int arm_batch(const struct sonde_site_batch *batch)
{
	struct probe_set *set = host_alloc(struct_size(set, sites, batch->count), true);
	int error;

	last_batch = batch;
	if (!set)
		return -ENOMEM;
	list_add(&set->link, &sets);
	error = group_sites(set, batch) ?: follow_calls(set);
	each_probe(set, probe)
	{
		error = error ?: prepare_probe(set, probe);
		cond_resched();
	}
	if (error)
		return error;
	runner = current;
	WRITE_ONCE(uprobe_trial_mm, current->mm);
	source_call_in_worker(register_newest);
	WRITE_ONCE(uprobe_trial_mm, NULL);
	return arming_error;
}

static int arm_uprobes(const struct sonde_site **sites, u32 count)
{
	return scope_init() ?: arm_batch(sonde_run_next_batch(armed_run, NULL));
}

static int arm_later_batches(void)
{
	const struct sonde_site_batch *batch;
	int error = 0;

	while (!error && following_files && (batch = sonde_run_next_batch(armed_run, last_batch))) {
		probed_files_forget_paths();
		error = arm_batch(batch);
	}
	return error;
}

int uprobes_follow_files(void)
{
	int error;

	mutex_lock(&sets_lock);
	following_files = last_batch;
	error = arm_later_batches();
	mutex_unlock(&sets_lock);
	return error;
}

int uprobes_add(struct sonde_run *run, const struct sonde_sites_message *message, size_t size)
{
	int refusal, error;

	mutex_lock(&sets_lock);
	refusal = sonde_run_add_sites(run, message, size);
	error = arm_later_batches();
	if (error)
		source_fail(NULL, "cannot arm the probes of a new file: %pe", ERR_PTR(error));
	mutex_unlock(&sets_lock);
	return refusal;
}

static void disarm_uprobes(void)
{
	struct probe_set *set, *next;

	mutex_lock(&sets_lock);
	following_files = false;
	mutex_unlock(&sets_lock);
	source_call_in_worker(unregister_probes);
	user_calls_deinit();
	scope_deinit();
	list_for_each_entry_safe(set, next, &sets, link) {
		kvfree(set->filters);
		kvfree(set->probes);
		groups_deinit(&set->groups);
		kvfree(set);
	}
}

const struct event_source uprobe_source = {
	.id = SONDE_SOURCE_UPROBE,
	.arm = arm_uprobes,
	.disarm = disarm_uprobes,
};
