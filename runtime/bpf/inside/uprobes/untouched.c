// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/inside/uprobes/untouched.h"

#include "runtime/bpf/inside/stacks/vma.h"

#include "port_pages.h"

#define VM_READ 0x1
#define VM_DEVICE 0x10004400 /* VM_MIXEDMAP, VM_IO and VM_PFNMAP */
#define VM_HUGETLB 0x400000
#define FILE_TYPE 0170000
#define REGULAR_FILE 0100000

/* In an xarray, a node is tagged so; and so is the number of the slot that has a larger entry. */
#define INTERNAL_TAG 2
#define NODE_SLOTS 64
#define MAX_HEIGHT 11
#define MAX_FOLIO_PAGES 1024

/* Returns 0, or the file. Once that has been written to, an absent page could be a copy in swap. */
static u64 file_shown_by(u64 vma)
{
	u64 file = vma ? FIELD(vma, vm_area_struct, vm_file) : 0;

	if (!file || FIELD(vma, vm_area_struct, anon_vma) ||
	    (FIELD(vma, vm_area_struct, vm_flags) & (VM_READ | VM_DEVICE | VM_HUGETLB)) != VM_READ)
		return 0;
	return (FIELD(FIELD(file, file, f_inode), inode, i_mode) & FILE_TYPE) == REGULAR_FILE ?
		       file :
		       0;
}

static u64 slot_of(u64 node, u64 number)
{
	return peek(node + OFFSET_OF(xa_node, slots) + number * sizeof(u64), sizeof(u64));
}

static OUT_OF_LINE u64 find_folio(u64 cache, u64 index)
{
	u64 entry = FIELD(cache, address_space, i_pages.xa_head);

	if (entry % 4 != INTERNAL_TAG ?
		    index :
		    index >> FIELD(entry - INTERNAL_TAG, xa_node, shift) >= NODE_SLOTS)
		return 0;
	for (u32 height = 0; entry % 4 == INTERNAL_TAG && height < MAX_HEIGHT; height++) {
		u64 node = entry - INTERNAL_TAG;

		entry = slot_of(node, (index >> FIELD(node, xa_node, shift)) % NODE_SLOTS);
		if (entry % 4 == INTERNAL_TAG && entry / 4 < NODE_SLOTS)
			entry = slot_of(node, entry / 4);
	}
	return entry % 4 ? 0 : entry;
}

/* The folio may be put to another use meanwhile, but is then no longer in the cache afterwards. */
bool untouched_read(void *to, u64 from, u64 size)
{
	const u64 page_size = CONSTANT("page_size");
	struct span span;
	u64 file, cache, index, folio, within;

	if (!cpu_can_locate_pages())
		return false;
	span = find_span(CURRENT(mm), from);
	file = file_shown_by(span.vma);
	if (!file)
		return false;
	cache = FIELD(file, file, f_mapping);
	index = FIELD(span.vma, vm_area_struct, vm_pgoff) + (from - span.start) / page_size;
	folio = find_folio(cache, index);
	if (!folio || !(peek(folio, sizeof(u64)) >> ENUMERATOR(PG_uptodate) & 1))
		return false;
	within = index - FIELD(folio, folio, index);
	return within < MAX_FOLIO_PAGES &&
	       !bpf_read_kernel(to, size,
				cpu_page_address(folio) + within * page_size + from % page_size) &&
	       find_folio(cache, index) == folio;
}

/* Its server may hit a probe, and in some kernels must then wait for the hit that waits for it. */
static bool is_on_fuse(u64 file)
{
	u64 type = FIELD(FIELD(FIELD(file, file, f_inode), inode, i_sb), super_block, s_type);

	return peek(FIELD(type, file_system_type, name), sizeof(u32)) == *(const u32 *)"fuse";
}

/* Leaves alone devices, and memory that the program supplies itself, perhaps from this thread. */
bool untouched_wait(void *to, u64 from, u64 size)
{
	u64 vma = find_span(CURRENT(mm), from).vma;

	if (!vma || FIELD(vma, vm_area_struct, vm_flags) & VM_DEVICE ||
	    is_on_fuse(FIELD(vma, vm_area_struct, vm_file)) ||
	    (HAS(vm_area_struct, vm_userfaultfd_ctx.ctx) &&
	     FIELD(vma, vm_area_struct, vm_userfaultfd_ctx.ctx)))
		return false;
	return !bpf_copy_from_user(to, size, from);
}
