/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 side of runtime/kernel/cpu/memory.h, which alone may include this. */
#ifndef SONDE_KERNEL_CPU_X86_64_PORT_MEMORY_H
#define SONDE_KERNEL_CPU_X86_64_PORT_MEMORY_H

#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/e820/types.h>

static __always_inline bool cpu_is_user_address(unsigned long address)
{
	return address < TASK_SIZE_MAX;
}

static __always_inline bool cpu_is_kernel_address(unsigned long address)
{
	return address >= -(TASK_SIZE_MAX + PAGE_SIZE);
}

/* Devices are mapped uncached, except in the first megabyte, where the firmware sees to that. */
static __always_inline bool maps_device(pte_t entry)
{
	phys_addr_t page = native_pte_val(entry) & PTE_PFN_MASK;

	return (native_pte_val(entry) & (_PAGE_PCD | _PAGE_PWT)) ||
	       (page >= ISA_START_ADDRESS && page < ISA_END_ADDRESS);
}

/* With interrupts off, the tables that a CPU uses are not freed. */
static __always_inline enum page_kind walk_page_tables(const pte_t *table, unsigned long address,
						       unsigned long *pfn)
{
	for (unsigned int shift = PGDIR_SHIFT;; shift -= ilog2(PTRS_PER_PTE)) {
		pte_t entry = READ_ONCE(table[(address >> shift) % PTRS_PER_PTE]);
		pteval_t bits = native_pte_val(entry);

		if (!(bits & _PAGE_PRESENT))
			return PAGE_IS_ABSENT;
		if (shift == PAGE_SHIFT || (bits & _PAGE_PSE)) {
			if (pfn)
				*pfn = PHYS_PFN((bits & PTE_PFN_MASK & -BIT(shift)) |
						address % BIT(shift));
			return maps_device(entry) ? PAGE_IS_DEVICE : PAGE_IS_MEMORY;
		}
		table = __va(pte_val(entry) & PTE_PFN_MASK);
	}
}

/* A kernel thread, or a task in the middle of a switch, runs on another process's tables. */
static __always_inline enum page_kind look_up_page(unsigned long address, bool user,
						   unsigned long *pfn)
{
	enum page_kind kind = PAGE_IS_ABSENT;
	unsigned long flags;
	void *top;

	raw_local_irq_save(flags);
	top = __va(read_cr3_pa());
	if (!user || (current->mm && current->mm->pgd == top))
		kind = walk_page_tables(top, address, pfn);
	raw_local_irq_restore(flags);
	return kind;
}

/* Where nearly all that scripts read lies, and no device: the heap, the image, and this stack. */
static __always_inline bool is_never_device(unsigned long address)
{
	return (address >= PAGE_OFFSET + ISA_END_ADDRESS && address < VMALLOC_START) ||
	       (address >= __START_KERNEL_map && address < MODULES_END) ||
	       address - (unsigned long)task_stack_page(current) < THREAD_SIZE;
}

static __always_inline enum page_kind cpu_page_kind(unsigned long address, bool user)
{
	if (user)
		return cpu_is_user_address(address) ? look_up_page(address, true, NULL) :
						      PAGE_IS_ABSENT;
	if (likely(is_never_device(address)))
		return PAGE_IS_MEMORY;
	if (!cpu_is_kernel_address(address) || (address & PAGE_MASK) == VSYSCALL_ADDR)
		return PAGE_IS_ABSENT;
	return look_up_page(address, false, NULL);
}

static inline struct page *cpu_page_at(unsigned long address)
{
	bool user = cpu_is_user_address(address);
	unsigned long pfn;

	if (!user && !cpu_is_kernel_address(address))
		return NULL;
	return look_up_page(address, user, &pfn) == PAGE_IS_MEMORY ? pfn_to_online_page(pfn) : NULL;
}

/* A fault at a kernel address never sleeps, so only user memory needs these. */
static __always_inline void cpu_access_begin(bool user)
{
	if (user) {
		pagefault_disable();
		stac();
	}
}

static __always_inline void cpu_access_end(bool user)
{
	if (user) {
		clac();
		pagefault_enable();
	}
}

/* Between those two, the same instructions serve for both spaces. */
#define cpu_load(value, address, type, fault) __get_kernel_nofault(&(value), address, type, fault)
#define cpu_store(address, value, type, fault) __put_kernel_nofault(address, &(value), type, fault)

#endif
