// SPDX-License-Identifier: GPL-2.0
/* Tells devices from memory by the page tables, which are read through the kernel's direct map. */
#include "runtime/bpf/inside/devices.h"

#include "runtime/bpf/common/context.h"

#define PAGE_SHIFT 12
#define LEVEL_BITS 9
#define HAS_FIVE_LEVELS (CONSTANT("user_end") >> 47)

#define PRESENT 0x1
#define UNCACHED 0x18
#define HUGE 0x80
/* Without the higher bits, of which a CPU that encrypts memory takes one. */
#define FRAME 0x3ffffffff000ULL

#define ISA_START 0xa0000
#define ISA_END 0x100000
#define KERNEL_IMAGE 0xffffffff80000000ULL
#define MODULES_END 0xffffffffff000000ULL
#define LEAST_KERNEL_STACK (16 << 10)

/* The direct map starts at a multiple of this, and has a multiple of the other to itself. */
#define DIRECT_MAP_STEP (1ULL << 30)
#define DIRECT_MAP_ROOM (1ULL << 40)

/* Returns an entry that maps just this page, or 0. */
static u64 walk(u64 direct_map, u64 table, u64 address)
{
	u32 shift = PAGE_SHIFT + (HAS_FIVE_LEVELS ? 4 : 3) * LEVEL_BITS;

	for (;; shift -= LEVEL_BITS) {
		u64 entry = peek(table + (address >> shift) % (1 << LEVEL_BITS) * 8, 8);
		u64 within = ((1ULL << shift) - 1) & FRAME;

		if (!(entry & PRESENT))
			return 0;
		if (shift == PAGE_SHIFT || entry & HUGE)
			return (entry & ~within) | (address & within);
		table = direct_map + (entry & FRAME);
	}
}

static u64 top_table(u64 mm)
{
	return FIELD(mm, mm_struct, pgd);
}

/* The top table lies in the direct map, and only with the right start does a walk lead to it. */
ENTRY(find_direct_map, u64 key UNUSED)
{
	u64 top = top_table(CURRENT(active_mm)), start = top & -DIRECT_MAP_STEP;

	while (top - start <= FRAME && (walk(start, top, top) & FRAME) != top - start)
		start -= DIRECT_MAP_STEP;
	context->words[0] = top - start <= FRAME ? start : 0;
}

#define DIRECT_MAP ((u64)RESULT_OF(find_direct_map))

/* Where nearly all that scripts read lies: the kernel's heap, its image, and this stack. */
static ALWAYS_INLINE bool is_never_device(u64 address)
{
	u64 size = ROUND_UP((u64)CONSTANT("memory_size"), DIRECT_MAP_ROOM);

	return address - (DIRECT_MAP + ISA_END) < size - ISA_END ||
	       address - KERNEL_IMAGE < MODULES_END - KERNEL_IMAGE ||
	       address - CURRENT(stack) < LEAST_KERNEL_STACK;
}

static u64 entry_for(u64 address)
{
	return walk(DIRECT_MAP, top_table(CURRENT(active_mm)), address);
}

/* Devices are mapped uncached, except in the first megabyte, where the firmware sees to that. */
static bool is_of_device(u64 entry)
{
	return entry & UNCACHED || (entry & FRAME) - ISA_START < ISA_END - ISA_START;
}

static OUT_OF_LINE bool maps_device(u64 address)
{
	return is_of_device(entry_for(address));
}

u64 page_behind(u64 address)
{
	u64 entry = entry_for(address);

	return is_of_device(entry) ? 0 : entry & FRAME;
}

u64 page_of(u64 mm, u64 address)
{
	u64 entry = walk(DIRECT_MAP, top_table(mm), address);

	return entry && !is_of_device(entry) ? DIRECT_MAP + (entry & FRAME) : 0;
}

bool is_device(u64 address, bool user)
{
	return (user || !is_never_device(address)) && maps_device(address);
}
