// SPDX-License-Identifier: GPL-2.0
/*
 * A handler cannot wait for a process's list of mappings, so it avoids the list where it can: the
 * kernel has a note of where the main program is, and a hit in a library shows where that is.
 */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/percpu.h>

#include "runtime/kernel/memory/file_base.h"
#include "runtime/kernel/sources/source.h"
#include "runtime/kernel/memory/vmas.h"

/* Serves while another thread is changing the list. */
struct last_answer {
	u64 space; /* the number of an address space, which is never used again */
	unsigned long address;
};

int mapped_file_init(struct mapped_file *mapped, struct file *file, const struct sonde_site *anchor)
{
	mapped->last = alloc_percpu(struct last_answer);
	if (!mapped->last)
		return -ENOMEM;
	mapped->file = get_file(file);
	mapped->real_inode = d_real_inode(file->f_path.dentry);
	mapped->path = anchor->object;
	mapped->offset = anchor->offset;
	return 0;
}

void mapped_file_deinit(struct mapped_file *mapped)
{
	if (!mapped->file)
		return;
	free_percpu(mapped->last);
	fput(mapped->file);
}

static bool is_file(const struct mapped_file *mapped, const struct file *file)
{
	return file && (file_inode(file) == mapped->real_inode ||
			file_inode(file) == file_inode(mapped->file));
}

/* The hit of a return site is in the caller. */
static bool is_hit_in(const struct mapped_file *mapped, const struct sonde_ctx *c)
{
	return site_is(c->site, IN_PROGRAM_CODE) && !(c->site->flags & SONDE_SITE_RETURN) &&
	       c->site->object == mapped->path;
}

static unsigned long search_mappings(const struct mapped_file *mapped, struct mm_struct *mm)
{
	VMA_ITERATOR(cursor, mm, 0);
	struct vm_area_struct *vma;

	for_each_vma(cursor, vma) {
		u64 within = mapped->offset - ((u64)vma->vm_pgoff << PAGE_SHIFT);

		if ((vma->vm_flags & VM_EXEC) && is_file(mapped, vma->vm_file) &&
		    within < vma->vm_end - vma->vm_start)
			return vma->vm_start + within;
	}
	return 0;
}

static unsigned long find_library(const struct mapped_file *mapped, const struct sonde_ctx *c,
				  struct mm_struct *mm, const char **problem)
{
	struct last_answer *last = this_cpu_ptr(mapped->last);

	if (is_hit_in(mapped, c)) {
		last->address = instruction_pointer(c->regs) - c->site->offset + mapped->offset;
	} else if (vmas_lock(mm)) {
		last->address = search_mappings(mapped, mm);
		vmas_unlock(mm);
	} else if (last->space != mm->context.ctx_id) {
		*problem = "cannot be found while this process changes its mappings";
		return 0;
	}
	last->space = mm->context.ctx_id;
	return last->address;
}

unsigned long mapped_file_find(const struct mapped_file *mapped, const struct sonde_ctx *c,
			       const char **problem)
{
	struct mm_struct *mm = current->mm;
	unsigned long address, flags;

	*problem = "is not loaded in this process";
	if (!mm)
		return 0;
	local_irq_save(flags);
	if (is_file(mapped, rcu_dereference_raw(mm->exe_file)))
		address = mm->start_code;
	else
		address = find_library(mapped, c, mm, problem);
	local_irq_restore(flags);
	return address;
}
