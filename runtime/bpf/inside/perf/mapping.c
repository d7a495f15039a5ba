// SPDX-License-Identifier: GPL-2.0
/* Finds the mapping that a sample's data lies in, in the kernel's maple tree of them. */
#include "runtime/bpf/inside/perf/mapping.h"

#include "runtime/bpf/inside/registers.h"
#include "runtime/bpf/inside/tasks.h"
#include "runtime/core/events/event.h"

/* A pointer to a node has the node's type in its low byte. */
#define NODE_MASK 0xffULL
#define TYPE_OF_NODE(pointer) ((pointer) >> 3 & 0xf)
#define MAX_PIVOTS 32
#define MAX_HEIGHT 16

#define VM_GROWSDOWN 0x100
#define USUAL_STACK_LIMIT (8 << 20)

/* Takes a step down. Pivots are the last addresses of slots; the last slot may have none. */
static u64 choose_slot(u64 node, u64 address, u64 *last)
{
	bool has_gaps = TYPE_OF_NODE(node) == (u64)ENUMERATOR(maple_arange_64);
	u64 size = has_gaps ? SIZE_OF(maple_arange_64, pivot) : SIZE_OF(maple_range_64, pivot);
	u64 slots = has_gaps ? OFFSET_OF(maple_arange_64, slot) : OFFSET_OF(maple_range_64, slot);
	u64 pivots[MAX_PIVOTS], i;

	node &= ~NODE_MASK;
	bpf_read_kernel(pivots, size, node + OFFSET_OF(maple_range_64, pivot));
	for (i = 0; i < size / sizeof(u64) && (pivots[i] || !i); i++) {
		if (pivots[i] >= address) {
			*last = pivots[i];
			break;
		}
	}
	return peek(node + slots + i * sizeof(u64), sizeof(u64));
}

/* Returns what covers an address, or 0 for a gap, and gives the last address of either. */
static u64 find_entry(u64 mm, u64 address, u64 *last)
{
	u64 node = FIELD(mm, mm_struct, mm_mt.ma_root);

	*last = U64_MAX;
	for (u32 height = 0; node && height < MAX_HEIGHT; height++) {
		bool is_leaf = TYPE_OF_NODE(node) == (u64)ENUMERATOR(maple_leaf_64);

		node = choose_slot(node, address, last);
		if (is_leaf)
			return node;
	}
	return VMA_UNKNOWN;
}

u64 find_vma(u64 mm, u64 address)
{
	u64 last, vma = find_entry(mm, address, &last);

	if (!vma && last == U64_MAX)
		return 0;
	if (!vma)
		vma = find_entry(mm, last + 1, &last);
	if (FIELD(vma, vm_area_struct, vm_mm) != mm ||
	    FIELD(vma, vm_area_struct, vm_end) != last + 1)
		return VMA_UNKNOWN;
	return vma;
}

static u64 user_stack_pointer(struct sonde_ctx *c)
{
	const struct registers *sampled = c->regs;
	struct registers own;

	if (in_user_mode(sampled))
		return sampled->sp;
	return read_user_registers(&own) ? own.sp : 0;
}

/* Returns NULL for a file's. The first touch of a stack's page lies below its mapping. */
static const char *name_kind(struct sonde_ctx *c, u64 vma, u64 address)
{
	u64 start, sp;

	if (!vma || vma == VMA_UNKNOWN)
		return vma ? "[unknown]" : "[unmapped]";
	start = FIELD(vma, vm_area_struct, vm_start);
	if (FIELD(vma, vm_area_struct, vm_flags) & VM_GROWSDOWN &&
	    start - USUAL_STACK_LIMIT <= address)
		return "[stack]";
	if (address < start)
		return "[unmapped]";
	if (FIELD(vma, vm_area_struct, vm_file))
		return NULL;
	sp = user_stack_pointer(c);
	return start <= sp && sp < FIELD(vma, vm_area_struct, vm_end) ? "[stack]" : "[anon]";
}

static void name_mapping(struct sonde_ctx *c, char *out, u64 vma, u64 address)
{
	const char *kind = name_kind(c, vma, address);
	u64 dentry;

	if (kind) {
		sonde_string_copy(c, out, kind);
		return;
	}
	dentry = FIELD(FIELD(vma, vm_area_struct, vm_file), file, f_path.dentry);
	if (bpf_read_kernel_string(out, c->string_size, FIELD(dentry, dentry, d_name.name)) < 0)
		sonde_string_copy(c, out, "[unknown]");
}

void host_name_mapping(struct sonde_ctx *c, char *out, u64 address)
{
	u64 mm = CURRENT(mm);

	if (address >= (u64)CONSTANT("user_end"))
		sonde_string_copy(c, out, "[kernel]");
	else if (!mm || CURRENT(flags) & PF_KTHREAD)
		sonde_string_copy(c, out, "[unknown]");
	else if (FIELD(mm, mm_struct, start_brk) <= address && address < FIELD(mm, mm_struct, brk))
		sonde_string_copy(c, out, "[heap]");
	else
		name_mapping(c, out, find_vma(mm, address), address);
}
