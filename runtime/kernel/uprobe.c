// SPDX-License-Identifier: GPL-2.0
/* Sites in programs and libraries. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/ptrace.h>
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/build_id.h"
#include "runtime/kernel/compat.h"
#include "runtime/kernel/group.h"
#include "runtime/kernel/scope.h"
#include "runtime/kernel/user_calls.h"

/* Held open while it is probed: uprobes keep neither an inode nor its mount. */
struct probed_file {
	struct list_head link;
	const char *path;
	struct file *file; /* or an error */
	struct build_id id;
};

struct user_probe {
	struct compat_uprobe uprobe;
	struct site_group *group;
	bool armed;
};

static struct site_groups groups;
static struct user_probe *probes; /* one for each group */
static LIST_HEAD(probed_files);

static const struct site_group *group_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct user_probe, uprobe.consumer)->group;
}

/* Decides where breakpoints go. Another tracer's bring other processes to the handlers too. */
static COMPAT_UPROBE_FILTER(wants_breakpoint, mm)
{
	return scope_has_mm(mm);
}

/* Returns the room for a call's @entry values. Counts its returns if they will be missed. */
static void *prepare_return(const struct site_group *group, struct pt_regs *regs)
{
	void *saved = NULL;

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

static int on_hit(struct uprobe_consumer *consumer, struct pt_regs *regs)
{
	const struct site_group *group = group_of(consumer);

	if (!scope_has_task(current))
		return scope_has_mm(current->mm) ? 0 : UPROBE_HANDLER_REMOVE;
	if (group->n_returns)
		group_call(group, regs, prepare_return(group, regs));
	else
		group_hit(group, regs);
	return 0;
}

static int on_return(struct uprobe_consumer *consumer, unsigned long function, struct pt_regs *regs)
{
	const struct site_group *group = group_of(consumer);
	void *saved = NULL;

	if (!scope_has_task(current))
		return 0;
	if (group->saved_size)
		saved = user_calls_pop(group, user_stack_pointer(regs));
	group_return(group, regs, saved);
	return 0;
}

static struct file *open_regular(const char *path)
{
	struct file *file = filp_open(path, O_RDONLY | O_LARGEFILE | O_NONBLOCK | O_NOCTTY, 0);

	if (!IS_ERR(file) && !S_ISREG(file_inode(file)->i_mode)) {
		fput(file);
		return ERR_PTR(-ENOEXEC);
	}
	return file;
}

/* Returns NULL without memory. */
static struct probed_file *find_file(const char *path)
{
	struct probed_file *probed;

	list_for_each_entry(probed, &probed_files, link)
		if (!strcmp(probed->path, path))
			return probed;
	probed = kzalloc(sizeof(*probed), GFP_KERNEL);
	if (!probed)
		return NULL;
	probed->path = path;
	probed->file = open_regular(path);
	if (!IS_ERR(probed->file))
		build_id_of_file(&probed->id, probed->file);
	list_add(&probed->link, &probed_files);
	return probed;
}

static void close_files(void)
{
	struct probed_file *probed, *next;

	list_for_each_entry_safe(probed, next, &probed_files, link) {
		if (!IS_ERR(probed->file))
			fput(probed->file);
		list_del(&probed->link);
		kfree(probed);
	}
}

static int refuse(struct user_probe *probe, const char *path, int error)
{
	const char *reason;

	switch (error) {
	case -ENOENT:
		reason = "does not exist";
		break;
	case -ENOEXEC:
		reason = "is not a regular file";
		break;
	case -ESTALE:
		reason = "has changed since the script was compiled; compile it again";
		break;
	case -ENOTSUPP:
		reason = "has an instruction there that the kernel cannot probe";
		break;
	case -EIO:
		reason = "is on a file system that takes no probes; copy it to another";
		break;
	default:
		return group_refuse(&groups, probe->group, "for %s the kernel answers %pe", path,
				    ERR_PTR(error));
	}
	return group_refuse(&groups, probe->group, "%s %s", path, reason);
}

static int register_probe(struct user_probe *probe, const struct probed_file *probed)
{
	const struct sonde_site *site = group_site(probe->group);
	struct compat_uprobe *uprobe = &probe->uprobe;

	if (IS_ERR(probed->file))
		return PTR_ERR(probed->file);
	/* On an overlay, what is mapped is the file underneath. */
	uprobe->inode = d_real_inode(probed->file->f_path.dentry);
	if (build_id_differs(&probed->id, site_text(site->build_id)) ||
	    site->offset >= i_size_read(uprobe->inode))
		return -ESTALE;
	uprobe->offset = site->offset;
	uprobe->consumer.filter = wants_breakpoint;
	uprobe->consumer.handler = on_hit;
	if (probe->group->n_returns)
		uprobe->consumer.ret_handler = on_return;
	return compat_uprobe_register(uprobe);
}

static int arm_probe(struct user_probe *probe, struct site_group *group)
{
	struct probed_file *probed = find_file(site_text(group_site(group)->object));
	int error;

	if (!probed)
		return -ENOMEM;
	probe->group = group;
	error = register_probe(probe, probed);
	if (error)
		return refuse(probe, probed->path, error);
	probe->armed = true;
	return 0;
}

static u32 largest_saved_size(void)
{
	u32 size = 0;

	for (u32 i = 0; i < groups.count; i++)
		size = max(size, groups.items[i].saved_size);
	return size;
}

static int arm_uprobes(const struct sonde_site **sites, u32 count)
{
	int error = groups_init(&groups, sites, count, false);
	u32 saved_size;

	if (error)
		return error;
	probes = host_alloc(groups.count * sizeof(*probes), true);
	if (!probes)
		return -ENOMEM;
	saved_size = largest_saved_size();
	error = scope_init();
	if (!error && saved_size)
		error = user_calls_init(saved_size);
	for (u32 i = 0; i < groups.count && !error; i++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		error = arm_probe(&probes[i], &groups.items[i]);
		cond_resched();
	}
	return error;
}

static void disarm_uprobes(void)
{
	for (u32 i = 0; probes && i < groups.count; i++) {
		if (probes[i].armed)
			compat_uprobe_unregister(&probes[i].uprobe);
		cond_resched();
	}
	compat_uprobe_wait();
	user_calls_deinit();
	scope_deinit();
	close_files();
	kvfree(probes);
	groups_deinit(&groups);
}

const struct event_source uprobe_source = {
	.id = SONDE_SOURCE_UPROBE,
	.arm = arm_uprobes,
	.disarm = disarm_uprobes,
};
