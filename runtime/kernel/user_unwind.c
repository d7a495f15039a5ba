// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "runtime/kernel/user_unwind.h"

#define GRACE_MS 200

static bool has_thrown;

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
static void replace(const struct return_instance *call, unsigned long old, unsigned long new)
{
	unsigned long __user *slot = (unsigned long __user *)call->stack;
	unsigned long found;

	if (!get_user(found, slot) && found == old)
		put_user(new, slot);
}

static void switch_addresses(unsigned long lowest, bool to_trampoline)
{
	const struct return_instance *call = current->utask->return_instances;
	unsigned long trampoline = call ? find_trampoline() : 0;

	for (; trampoline && call; call = call->next) {
		if (call->stack < lowest)
			continue;
		if (to_trampoline)
			replace(call, call->orig_ret_vaddr, trampoline);
		else
			replace(call, trampoline, call->orig_ret_vaddr);
	}
}

void user_unwind_begin(unsigned long sp)
{
	if (current->utask->return_instances && !READ_ONCE(has_thrown))
		WRITE_ONCE(has_thrown, true);
	switch_addresses(sp, false);
}

/* The calls that the exception has left are forgotten as after a longjmp(). */
void user_unwind_end(unsigned long sp)
{
	switch_addresses(sp + 1, true);
}

void user_unwind_wait(void)
{
	if (READ_ONCE(has_thrown))
		msleep(GRACE_MS);
}
