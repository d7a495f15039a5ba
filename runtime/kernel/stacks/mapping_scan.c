// SPDX-License-Identifier: GPL-2.0
/*
 * A process that has been forked, or has mapped code, scans its own mappings on its way back to
 * user mode. There it may sleep, and has run none of that code yet, so even the first hit finds
 * every image.
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "runtime/abi/event.h"
#include "runtime/core/host.h"
#include "runtime/kernel/tasks/process_walk.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/support/hook.h"
#include "runtime/kernel/stacks/images.h"
#include "runtime/kernel/stacks/mappings.h"
#include "runtime/kernel/tasks/pids.h"
#include "runtime/kernel/tasks/scope.h"
#include "runtime/kernel/sources/source.h"
#include "runtime/kernel/cpu/stack.h"
#include "runtime/kernel/support/prealloc.h"
#include "runtime/kernel/stacks/mapping_scan.h"

#define USES_TABLES (SONDE_USES_USER_SYMBOLS | SONDE_USES_USER_LINES)

#define USES_FILES (SONDE_USES_PROCESSES | SONDE_USES_LATE_SITES)

/* The lines of a whole kernel take a while. */
#define MAX_START_WAIT (120 * HZ)
#define MAX_STOP_WAIT (2 * HZ)

struct request {
	struct callback_head work;
	bool in_scope;
};

struct region {
	struct file *file; /* NULL in the vdso */
	unsigned long start, size, offset;
	struct sonde_image *image;
};

static u32 uses;
static pid_t target;
static const struct task_struct *runner;
static bool only_scope;	 /* no site fires outside it */
static int n_references; /* to the module, without those of requests */
static bool started, scanning;
static atomic64_t last_serial;
static struct prealloc requests;

static bool holds_code(const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_EXEC && (vma->vm_file || vma->vm_start == cpu_vdso(vma->vm_mm));
}

/* Returns their number. With room for them, takes a reference to each file. */
static u32 list_regions(struct mm_struct *mm, struct region *regions)
{
	VMA_ITERATOR(iterator, mm, 0);
	struct vm_area_struct *vma;
	u32 count = 0;

	for_each_vma(iterator, vma) {
		if (!holds_code(vma))
			continue;
		if (regions)
			regions[count] = (struct region){
				.file = vma->vm_file ? get_file(vma->vm_file) : NULL,
				.start = vma->vm_start,
				.size = vma->vm_end - vma->vm_start,
				.offset = vma->vm_file ? vma->vm_pgoff << PAGE_SHIFT : 0,
			};
		count++;
	}
	return count;
}

static struct sonde_image *image_of_region(struct task_struct *task, const struct mm_struct *mm,
					   const struct region *region)
{
	struct sonde_image *image;

	if (!region->file)
		return image_of_vdso(task, region->start, region->size, cpu_vdso_variant(mm));
	image = image_of_file(region->file, task);
	fput(region->file);
	return image;
}

static bool place_region(const struct region *region, struct sonde_mapping *mapping)
{
	mapping->image = region->image;
	return mapping->image && sonde_image_bias(mapping->image, region->start, region->size,
						  region->offset, &mapping->bias);
}

/* Only for a process in scope. Others are not kept waiting: a handler's miss gets their tables. */
static void fetch_tables(struct task_struct *task, const struct region *regions, u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (regions[i].image)
			image_ask(regions[i].image);
	for (u32 i = 0; i < count && task == current; i++)
		if (regions[i].image)
			image_await(regions[i].image);
}

static void scan_mm(struct task_struct *task, struct mm_struct *mm, bool in_scope)
{
	struct process_mappings process = { task->tgid, mm, .keep = task->tgid == target };
	struct sonde_mapping *mappings;
	struct region *regions;
	u32 count;

	if (mmap_read_lock_killable(mm))
		return;
	process.serial = atomic64_inc_return(&last_serial);
	count = list_regions(mm, NULL);
	regions = host_alloc((count + 1) * (sizeof(*regions) + sizeof(*mappings)), false);
	if (regions)
		list_regions(mm, regions);
	mmap_read_unlock(mm);
	if (!regions) {
		images_lose();
		return;
	}
	process.mappings = mappings = (struct sonde_mapping *)(regions + count);
	for (u32 i = 0; i < count; i++) {
		regions[i].image = image_of_region(task, mm, &regions[i]);
		process.count += place_region(&regions[i], &mappings[process.count]);
	}
	if (uses & SONDE_USES_PROCESSES)
		mappings_set(&process);
	if (in_scope)
		fetch_tables(task, regions, count);
	kvfree(regions);
}

static noinline void scan_task(struct task_struct *task, bool in_scope)
{
	struct mm_struct *mm = READ_ONCE(scanning) ? get_task_mm(task) : NULL;

	if (mm) {
		scan_mm(task, mm, in_scope);
		mmput(mm);
	}
}

/* A task that is stopped may come here long after the run, so each request holds the module. */
static void scan_self(struct callback_head *work)
{
	struct request *request = container_of(work, struct request, work);

	scan_task(current, request->in_scope);
	kfree(request);
	/* A tail call, since this code may be gone once it is made. */
	module_put(THIS_MODULE);
}

static void request_scan(struct task_struct *task)
{
	struct request *request = prealloc_take(&requests, GFP_ATOMIC);

	if (!request) {
		images_lose();
		return;
	}
	request->in_scope = scope_has_task(task);
	init_task_work(&request->work, scan_self);
	__module_get(THIS_MODULE);
	if (!compat_task_work_add(task, &request->work)) {
		kfree_rcu(request, work);
		module_put(THIS_MODULE);
	}
}

static bool is_followed(struct task_struct *task)
{
	return !(task->flags & PF_KTHREAD) && task != runner &&
	       (!only_scope || scope_has_task(task));
}

/* The kernel tells perf of every new mapping and of every change of protection. */
static int on_mmap(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct vm_area_struct *vma = (void *)regs_get_kernel_argument(regs, 0);

	if (vma->vm_flags & VM_EXEC && vma->vm_file && is_followed(current))
		request_scan(current);
	return 0;
}

static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	if (uses & SONDE_USES_PROCESSES && child->tgid != parent->tgid && is_followed(child))
		request_scan(child);
}

static COMPAT_EXIT_HOOK(on_exit, task)
{
	if (!atomic_read(&task->signal->live))
		mappings_forget(task->tgid);
}

static struct kprobe mmap_probe = { .symbol_name = "perf_event_mmap", .pre_handler = on_mmap };
static struct hook hooks[] = {
	HOOK(sched_process_exit, on_exit),
	HOOK(sched_process_fork, on_fork),
};

/* Processes that are newer than the hooks scan their own mappings. */
static const struct process_walk_ops older_processes = {
	.wants = is_followed,
	.visit = scan_task,
	.stalled = images_lose,
};

static bool any_site(bool (*test)(const struct sonde_site *site))
{
	u32 count;
	const struct sonde_site *sites = sonde_run_sites(armed_run, &count);

	for (u32 i = 0; i < count; i++)
		if (test(&sites[i]))
			return true;
	return false;
}

static bool fires_outside_scope(const struct sonde_site *site)
{
	return !site_is(site, SCOPED) && !(site->flags & SONDE_EVENT_SCOPED);
}

static bool fires_in_programs(const struct sonde_site *site)
{
	return site_is(site, IN_PROCESS) && !site_is(site, PASSIVE);
}

static int follow_processes(void)
{
	int error;

	runner = current;
	only_scope = !(uses & SONDE_USES_PROCESSES) || !any_site(fires_outside_scope);
	n_references = module_refcount(THIS_MODULE);
	error = prealloc_init(&requests, sizeof(struct request), false);
	if (error)
		return error;
	error = register_kprobe(&mmap_probe);
	if (error) {
		source_fail(NULL, "following what processes map needs a probe on %s: %pe",
			    mmap_probe.symbol_name, ERR_PTR(error));
		return error;
	}
	WRITE_ONCE(scanning, true);
	return hooks_attach(hooks, ARRAY_SIZE(hooks)) ?: walk_processes(&older_processes);
}

int mapping_scan_start(void)
{
	unsigned long deadline = jiffies + MAX_START_WAIT;
	int error;

	uses = sonde_script.uses;
	if (uses & SONDE_USES_PROBED_SYMBOL && any_site(fires_in_programs))
		uses |= SONDE_USES_USER_SYMBOLS;
	if (!sonde_run_target(armed_run))
		uses &= ~SONDE_USES_LATE_SITES;
	started = uses & (USES_FILES | SONDE_USES_KERNEL_LINES);
	if (!started)
		return 0;
	if (sonde_run_target(armed_run))
		target = pids_find_process(sonde_run_target(armed_run));
	images_start(uses, target && uses & (USES_TABLES | SONDE_USES_WALKS));
	error = scope_init();
	if (!error && uses & USES_FILES)
		error = follow_processes();
	if (!error && uses & SONDE_USES_KERNEL_LINES)
		error = images_follow_modules();
	while (!error && images_are_awaited() && time_before(jiffies, deadline))
		if (!host_wait())
			error = -EINTR;
	return error;
}

/* So that the module can be removed at once. */
static void await_requests(void)
{
	unsigned long deadline = jiffies + MAX_STOP_WAIT;

	while (module_refcount(THIS_MODULE) > n_references && time_before(jiffies, deadline))
		msleep(1);
}

void mapping_scan_stop(void)
{
	if (!started)
		return;
	images_stop();
	if (scanning) {
		WRITE_ONCE(scanning, false);
		unregister_kprobe(&mmap_probe);
		hooks_detach(hooks, ARRAY_SIZE(hooks));
		await_requests();
	}
	prealloc_deinit(&requests);
	scope_deinit();
}
