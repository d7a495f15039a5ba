// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "runtime/kernel/tasks/process_filter.h"
#include "runtime/kernel/tasks/scope.h"
#include "runtime/kernel/sources/uprobes/semaphores.h"

/* Of the one semaphores_add_everywhere() that is under way. */
static struct {
	const struct site_group *group;
	const struct inode *file;
	int step;
} change;

static void add(const struct site_group *group, struct task_struct *task,
		unsigned long site_address, int step)
{
	const struct group_member *member;
	u16 count;

	group_each(member, group) {
		u16 __user *semaphore =
			(u16 __user *)(site_address + member->site->param[SONDE_PARAM_DISTANCE]);

		if (member->site->flags & SONDE_SITE_RAISES &&
		    filter_matches(member->filter, task->tgid, mm_program(current->mm)) &&
		    !get_user(count, semaphore) && count + step >= 0)
			put_user(count + step, semaphore);
	}
}

void semaphores_raise(const struct site_group *group, unsigned long site_address)
{
	add(group, current, site_address, 1);
}

/* Returns where the group's site lies in the borrowed memory, or 0. */
static unsigned long find_site(struct mm_struct *mm)
{
	unsigned long address = 0;
	struct vm_area_struct *vma;
	VMA_ITERATOR(iterator, mm, 0);

	mmap_read_lock(mm);
	for_each_vma(iterator, vma) {
		u64 into = group_site(change.group)->offset - ((u64)vma->vm_pgoff << PAGE_SHIFT);

		if (vma->vm_file && file_inode(vma->vm_file) == change.file &&
		    vma->vm_flags & VM_EXEC && into < vma->vm_end - vma->vm_start)
			address = vma->vm_start + into;
	}
	mmap_read_unlock(mm);
	return address;
}

static void visit(struct task_struct *task)
{
	unsigned long address = thread_group_leader(task) ? find_site(current->mm) : 0;

	if (address)
		add(change.group, task, address, change.step);
}

void semaphores_add_everywhere(const struct site_group *group, const struct inode *file, int step)
{
	change.group = group;
	change.file = file;
	change.step = step;
	scope_visit(visit);
}
