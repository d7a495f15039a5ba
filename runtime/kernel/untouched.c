// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/pagemap.h>

#include "runtime/core/host.h"
#include "runtime/kernel/syscall.h"
#include "runtime/kernel/untouched.h"
#include "runtime/kernel/vmas.h"

/* Once a private mapping has been written to, an absent page could be a copy that is in swap. */
static bool shows_file(const struct vm_area_struct *vma)
{
	const vm_flags_t special = VM_IO | VM_PFNMAP | VM_MIXEDMAP | VM_HUGETLB;

	return vma && vma->vm_file && S_ISREG(file_inode(vma->vm_file)->i_mode) && !vma->anon_vma &&
	       (vma->vm_flags & (VM_READ | special)) == VM_READ;
}

/*
 * Takes no reference, since dropping the last one frees the folio, which a handler must not do. The
 * folio may so be put to another use meanwhile, but is then no longer in the cache afterwards.
 */
static bool read_cached(struct vm_area_struct *vma, void *to, unsigned long from, size_t size)
{
	struct xarray *cache = &vma->vm_file->f_mapping->i_pages;
	pgoff_t index = linear_page_index(vma, from), within;
	struct folio *folio = xa_load(cache, index);
	void *page;

	if (!folio || xa_is_value(folio) || !folio_test_uptodate(folio))
		return false;
	within = index - READ_ONCE(folio->index);
	page = folio_address(folio) + within * PAGE_SIZE;
	if (within >= MAX_ORDER_NR_PAGES ||
	    !host_read(to, (unsigned long)page + offset_in_page(from), size, false))
		return false;
	smp_rmb();
	return xa_load(cache, index) == folio;
}

bool untouched_read(void *to, unsigned long from, size_t size)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	bool done;

	if (!in_task() || !this_cpu_read(syscall_hits) || !mm || !vmas_lock(mm))
		return false;
	vma = vma_lookup(mm, from);
	done = shows_file(vma) && read_cached(vma, to, from, size);
	vmas_unlock(mm);
	return done;
}
