// SPDX-License-Identifier: GPL-2.0
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "runtime/kernel/tasks/scope.h"
#include "runtime/kernel/sources/uprobes/user_unwind.h"
#include "runtime/kernel/cpu/code.h"

static bool (*is_ours)(const struct inode *inode, loff_t offset);

static bool is_trampoline(struct vm_area_struct *area)
{
	const char *name = area->vm_ops && area->vm_ops->name ? area->vm_ops->name(area) : NULL;

	return name && !strcmp(name, "[uprobes]");
}

/* The kernel's replacement for return addresses starts the page that it keeps for uprobes. */
static unsigned long find_trampoline(void)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *area;
	unsigned long address;
	VMA_ITERATOR(iterator, mm, 0);

	mmap_read_lock(mm);
	area = vma_lookup(mm, TASK_SIZE - PAGE_SIZE);
	if (!area || !is_trampoline(area))
		for_each_vma(iterator, area)
			if (is_trampoline(area))
				break;
	address = area ? area->vm_start : 0;
	mmap_read_unlock(mm);
	return address;
}

/* The kernel's list may hold calls that were abandoned, whose slots now serve something else. */
static bool replace(const struct return_instance *call, unsigned long old, unsigned long new)
{
	unsigned long __user *slot = (unsigned long __user *)call->stack;
	unsigned long found;

	return !get_user(found, slot) && found == old && !put_user(new, slot);
}

static u32 switch_addresses(unsigned long lowest, bool to_trampoline)
{
	const struct return_instance *call = current->utask->return_instances;
	unsigned long trampoline = call ? find_trampoline() : 0;
	u32 count = 0;

	for (; trampoline && call; call = call->next) {
		if (call->stack < lowest)
			continue;
		if (to_trampoline)
			count += replace(call, call->orig_ret_vaddr, trampoline);
		else
			count += replace(call, trampoline, call->orig_ret_vaddr);
	}
	return count;
}

u32 user_unwind_begin(unsigned long sp)
{
	return switch_addresses(sp, false);
}

/* The calls that the exception has left are forgotten as after a longjmp(). */
void user_unwind_end(unsigned long sp)
{
	switch_addresses(sp + 1, true);
}

u32 user_unwind_below(unsigned long sp)
{
	const struct return_instance *call = current->utask->return_instances;
	unsigned long trampoline;
	u32 alive = 0;

	if (likely(!call || call->stack >= sp) || cpu_has_shadow_stack(current))
		return 0;
	trampoline = find_trampoline();
	for (; trampoline && call && call->stack < sp; call = call->next) {
		replace(call, trampoline, call->orig_ret_vaddr);
		alive += on_sig_stack(sp) && !on_sig_stack(call->stack);
	}
	return alive;
}

/* The task may be running, and may free what this reads at any moment. */
static const struct return_instance *latest_call(const struct task_struct *task)
{
	struct uprobe_task *state = READ_ONCE(task->utask);
	struct return_instance *call;

	return state && !get_kernel_nofault(call, &state->return_instances) ? call : NULL;
}

static bool is_our_call(const struct return_instance *call)
{
	struct vm_area_struct *area;
	bool ours;

	mmap_read_lock(current->mm);
	area = vma_lookup(current->mm, call->func);
	ours = area && area->vm_file &&
	       is_ours(file_inode(area->vm_file),
		       ((loff_t)area->vm_pgoff << PAGE_SHIFT) + (call->func - area->vm_start));
	mmap_read_unlock(current->mm);
	return ours;
}

/* While the task's latest call is the same, it has freed none, so the copy is good. */
static void release_call(const struct task_struct *task, const struct return_instance *latest,
			 const struct return_instance *copy, unsigned long trampoline)
{
	struct page *page;
	unsigned long *slot;

	if (!IS_ALIGNED(copy->stack, sizeof(*slot)) || !is_our_call(copy) ||
	    pin_user_pages_fast(copy->stack, 1, FOLL_WRITE, &page) != 1)
		return;
	slot = kmap_local_page(page) + offset_in_page(copy->stack);
	if (latest_call(task) == latest)
		cmpxchg(slot, trampoline, copy->orig_ret_vaddr);
	kunmap_local(slot);
	unpin_user_pages_dirty_lock(&page, 1, true);
}

static void release_calls(const struct task_struct *task, const struct return_instance *latest)
{
	struct return_instance copy = { .next = (struct return_instance *)latest };
	unsigned long trampoline = find_trampoline(), done = 0;

	for (int i = 0; i < MAX_URETPROBE_DEPTH && copy.next; i++) {
		if (copy_from_kernel_nofault(&copy, copy.next, sizeof(copy)))
			return;
		/* Of the calls that have used one slot, the latest has it now. */
		if (copy.stack > done)
			release_call(task, latest, &copy, trampoline);
		done = max(done, copy.stack);
	}
}

static void release_task_calls(struct task_struct *task)
{
	const struct return_instance *latest, *tried = NULL;

	if (cpu_has_shadow_stack(task))
		return;
	for (int i = 0; i < MAX_URETPROBE_DEPTH; i++, tried = latest) {
		latest = latest_call(task);
		if (!latest || latest == tried)
			return;
		release_calls(task, latest);
	}
}

void user_unwind_release(bool (*was_probed)(const struct inode *inode, loff_t offset))
{
	is_ours = was_probed;
	scope_visit(release_task_calls);
}
