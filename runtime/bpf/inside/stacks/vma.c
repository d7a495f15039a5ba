// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/inside/stacks/vma.h"

/* A pointer to a node of a maple tree has the node's type in its low bits. */
#define NODE_SIZE 256
#define NODE_TYPE(pointer) ((pointer) >> 3 & 0xf)
#define LEAF 1
#define BRANCH_WITH_GAPS 3
#define MAX_HEIGHT 12
#define TRIES 3

#define WORD_OF(type, member) (OFFSET_OF(type, member) / sizeof(u64))

/* Narrows the span down to the slot of the address, and returns what that holds. */
static u64 choose_slot(const u64 *node, bool has_gaps, u64 address, struct span *span)
{
	const u64 *pivot = node + WORD_OF(maple_range_64, pivot);
	const u64 *slots =
		node + (has_gaps ? WORD_OF(maple_arange_64, slot) : WORD_OF(maple_range_64, slot));
	const u64 *slot = slots;

	/* A pivot is the last address of its slot. The last slot has none, or 0. */
	for (; pivot < slots && *pivot; pivot++, slot++) {
		if (address <= *pivot) {
			span->end = *pivot + 1;
			break;
		}
		span->start = *pivot + 1;
	}
	return *slot;
}

static bool descend(u64 mm, u64 address, struct span *span)
{
	u64 entry = FIELD(mm, mm_struct, mm_mt.ma_root);
	u64 node[NODE_SIZE / sizeof(u64)];

	*span = (struct span){};
	for (u32 height = 0; height < MAX_HEIGHT; height++) {
		u64 type = NODE_TYPE(entry), at = entry & -NODE_SIZE;

		/* A node that has been replaced is its own parent. */
		if (bpf_read_kernel(node, sizeof(node), at) || (node[0] & -NODE_SIZE) == at)
			return false;
		entry = choose_slot(node, type == BRANCH_WITH_GAPS, address, span);
		if (type == LEAF) {
			span->vma = entry;
			return !entry || (FIELD(entry, vm_area_struct, vm_mm) == mm &&
					  FIELD(entry, vm_area_struct, vm_start) == span->start);
		}
	}
	return false;
}

struct span find_span(u64 mm, u64 address)
{
	struct span span;

	for (u32 i = 0; mm && i < TRIES; i++)
		if (descend(mm, address, &span))
			return span;
	return (struct span){};
}
