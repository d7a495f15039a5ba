// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/userfaultfd_k.h>

#include "runtime/core/host.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/cpu/memory.h"
#include "runtime/kernel/syscalls/syscall.h"
#include "runtime/kernel/memory/untouched.h"
#include "runtime/kernel/memory/vmas.h"

#define MAX_PAGES_FOR_A_HIT 16

DEFINE_PER_CPU(unsigned long, untouched_wanted);
static DEFINE_PER_CPU(bool, is_last_try);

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

/* Of the handlers that run with interrupts on, none has a CPU's context. */
static bool is_in_uprobe(void)
{
	const struct sonde_site *site = irqs_disabled() ? sonde_cpu_site(hit_cpu()) : NULL;

	return site && site_is(site, IN_PROGRAM_CODE);
}

bool untouched_read(void *to, unsigned long from, size_t size)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	bool done;

	if (!in_task() || !(this_cpu_read(syscall_hits) || is_in_uprobe()) || !mm || !vmas_lock(mm))
		return false;
	vma = vma_lookup(mm, from);
	done = shows_file(vma) && read_cached(vma, to, from, size);
	vmas_unlock(mm);
	return done;
}

void untouched_ask(struct sonde_ctx *c, unsigned long address, size_t size)
{
	if (!site_is(c->site, IN_PROGRAM_CODE) || __this_cpu_read(is_last_try))
		return;
	if (cpu_page_kind(address, true) != PAGE_IS_ABSENT)
		address += size - 1;
	if (address >= PAGE_SIZE && cpu_is_user_address(address) && sonde_hit_withdraw(c))
		__this_cpu_write(untouched_wanted, address);
}

/* Leaves alone devices, and memory that the program supplies itself, perhaps from this thread. */
static bool bring_in(unsigned long address)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	bool done;

	if (mmap_read_lock_killable(mm))
		return false;
	vma = vma_lookup(mm, address);
	done = vma && !(vma->vm_flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP)) &&
	       !userfaultfd_armed(vma) && !fixup_user_fault(mm, address, 0, NULL);
	mmap_read_unlock(mm);
	return done;
}

bool untouched_hit_again(struct sonde_hit hit, bool at_entry)
{
	bool completed = false;

	for (int tries = MAX_PAGES_FOR_A_HIT; untouched_is_wanted();) {
		unsigned long address = __this_cpu_xchg(untouched_wanted, 0);
		bool is_there;

		local_irq_enable();
		is_there = bring_in(address);
		local_irq_disable();
		__this_cpu_write(is_last_try, !is_there || !--tries);
		if (at_entry)
			completed = sonde_hit_entry(hit_cpu(), &hit);
		else
			sonde_hit(hit_cpu(), &hit);
		__this_cpu_write(is_last_try, false);
	}
	return completed;
}
