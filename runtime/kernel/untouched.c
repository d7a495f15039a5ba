// SPDX-License-Identifier: GPL-2.0
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "runtime/kernel/syscall.h"
#include "runtime/kernel/untouched.h"

/* Once a private mapping has been written to, an absent page could be a copy that is in swap. */
static bool shows_file(const struct vm_area_struct *vma)
{
	const vm_flags_t special = VM_IO | VM_PFNMAP | VM_MIXEDMAP | VM_HUGETLB;

	return vma && vma->vm_file && S_ISREG(file_inode(vma->vm_file)->i_mode) && !vma->anon_vma &&
	       (vma->vm_flags & (VM_READ | special)) == VM_READ;
}

static bool read_cached(struct vm_area_struct *vma, void *to, unsigned long from, size_t size)
{
	struct page *page = find_get_page(vma->vm_file->f_mapping, linear_page_index(vma, from));
	bool done;
	void *data;

	if (!page)
		return false;
	data = kmap_local_page(page);
	done = PageUptodate(page) &&
	       !copy_from_kernel_nofault(to, data + offset_in_page(from), size);
	kunmap_local(data);
	put_page(page);
	return done;
}

/*
 * On its way into or out of a system call, a thread holds none of the kernel's locks. Only there
 * is it safe to try the lock of its mappings, and to wake whoever has come to wait for that.
 */
bool untouched_read(void *to, unsigned long from, size_t size)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	bool done;

	if (!in_task() || !this_cpu_read(syscall_hits) || !mm || !mmap_read_trylock(mm))
		return false;
	vma = vma_lookup(mm, from);
	done = shows_file(vma) && read_cached(vma, to, from, size);
	mmap_read_unlock(mm);
	return done;
}
