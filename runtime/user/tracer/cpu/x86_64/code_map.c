// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes the functions near a file's patches, and finds every place there that control may come to
 * from afar. It errs on the safe side: bytes that only look like a way there count as one.
 */
#include <linux/rseq.h>

#include "runtime/user/tracer/cpu/x86_64/decode.h"
#include "runtime/user/tracer/tracer.h"

/* A detour may need an island, which may need a detour; and any of them may be branched into. */
#define NEIGHBOURHOOD (4ULL * SHORT_REACH)
/* Where nothing tells the end of a function. */
#define MAX_TAIL (64 * KIB)

struct update_layout {
	struct file *file;
	struct arena arena;
	VEC(u64) tables; /* the data that code takes the address of */
	VEC(u64) constants;
};

static u16 *facts_of(const struct file *file, u64 address)
{
	return &file->facts[address - file->code_start];
}

/* Returns whether it is an address in the code. */
static bool expose(const struct file *file, u64 address)
{
	if (facts_at(file, address))
		*facts_of(file, address) |= CODE_EXPOSED;
	return is_code(file, address);
}

static s32 s32_at(const u8 *bytes)
{
	s32 value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

static u16 classify(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return CODE_PADS;
	case ZYDIS_MNEMONIC_INT3:
		return CODE_PADS | CODE_PINNED;
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return CODE_STOPS;
	case ZYDIS_MNEMONIC_SYSCALL:
		return CODE_SYSCALL | CODE_PINNED;
	default:
		break;
	}
	if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return CODE_PINNED;
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return CODE_CALLS;
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return CODE_STOPS;
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_INTERRUPT:
		return CODE_PINNED;
	default:
		return 0;
	}
}

/* The unwind rules of a signal's return start a byte early, which may be within padding. */
static u64 decode_range(struct update_layout *update_layout, u64 at, u64 end)
{
	struct file *file = update_layout->file;
	ZydisDecodedInstruction instruction;

	while (at < end) {
		u64 next;

		if (!decode_at(file, at, &instruction) ||
		    (at + instruction.length > end && instruction.mnemonic != ZYDIS_MNEMONIC_NOP)) {
			at++;
			continue;
		}
		next = at + instruction.length;
		*facts_of(file, at) = instruction.length | classify(&instruction);
		if (is_direct_branch(&instruction))
			vec_push(&tracer.arena, &file->branches,
				 { next + instruction.raw.imm[0].value.s, at });
		else if (instruction.raw.imm[0].size >= 32)
			vec_push(&update_layout->arena, &update_layout->constants,
				 instruction.raw.imm[0].value.u);
		at = next;
	}
	return at;
}

static void decode_neighbours(struct update_layout *update_layout)
{
	const struct file *file = update_layout->file;
	u32 first = 0, last = 0;
	u64 done = 0;

	for (u32 i = 0; i <= file->functions.n; i++) {
		u64 start = i ? file->functions.v[i - 1].start : file->code_start;
		u64 end = i < file->functions.n ? file->functions.v[i].start : file->code_end;

		while (first < file->patches.n &&
		       file->patches.v[first].address + NEIGHBOURHOOD < start)
			first++;
		while (last < file->patches.n &&
		       file->patches.v[last].address < end + NEIGHBOURHOOD)
			last++;
		if (first < last)
			done = decode_range(update_layout, MAX(start, done),
					    MIN(end, file->patches.v[last - 1].address + MAX_TAIL));
	}
}

/* Long branches and `lea label(%rip)` reach from anywhere, so they are found by their bytes. */
static void scan_code(struct update_layout *update_layout, const GElf_Phdr *segment)
{
	const u8 *code = update_layout->file->bytes + segment->p_offset;

	for (u64 at = 2; at + sizeof(s32) <= segment->p_filesz; at++) {
		u8 last = code[at - 1], before = code[at - 2];
		bool is_lea = before == 0x8d && (last & 0xc7) == 0x05;
		bool is_conditional = before == 0x0f && last >> 4 == 8;
		u64 source = segment->p_vaddr + at - 1 - is_conditional, target;

		if (!is_lea && last != 0xe8 && last != 0xe9 && !is_conditional)
			continue;
		target = segment->p_vaddr + at + sizeof(s32) + s32_at(code + at);
		if (facts_at(update_layout->file, target) &&
		    (is_lea || !facts_at(update_layout->file, source)))
			expose(update_layout->file, target);
		if (is_lea && target % sizeof(s32) == 0)
			vec_push(&update_layout->arena, &update_layout->tables, target);
	}
}

/* Tables of labels, and the relocations that fill such tables. */
static void scan_pointers(const struct file *file, const GElf_Phdr *segment)
{
	const u8 *data = file->bytes + segment->p_offset;
	u64 pointer;

	for (u64 at = -segment->p_vaddr % sizeof(pointer);
	     at + sizeof(pointer) <= segment->p_filesz; at += sizeof(pointer)) {
		memcpy(&pointer, data + at, sizeof(pointer));
		expose(file, pointer);
	}
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* A switch statement's table holds distances from its own start. */
static void scan_tables(struct update_layout *update_layout)
{
	vec_sort(&update_layout->tables, compare_addresses);
	vec_each(table, &update_layout->tables) {
		size_t size = 0;
		const u8 *rows = file_bytes(update_layout->file, table, &size);

		if (table_index + 1 < update_layout->tables.n)
			size = MIN(size, update_layout->tables.v[table_index + 1] - table);
		for (size_t at = 0; rows && at + sizeof(s32) <= size; at += sizeof(s32))
			if (!expose(update_layout->file, table + s32_at(rows + at)))
				break;
	}
}

/* Go makes up a return address after a NOP that starts a function, where no call has been. */
static void expose_function(const struct file *file, u64 start)
{
	expose(file, start);
	if (facts_at(file, start) & CODE_PADS && facts_at(file, start + 1) & CODE_CALLS)
		expose(file, start + 1);
}

static void pin(const struct file *file, u64 start, u64 end)
{
	for (u64 at = start; at < end && is_code(file, at); at++)
		if (facts_at(file, at))
			*facts_of(file, at) |= CODE_PINNED;
}

/* One may hop over a prefix, into the middle of an instruction. */
static void mark_branch(const struct file *file, const struct branch *branch)
{
	u64 start = branch->target;

	if (facts_at(file, branch->target)) {
		*facts_of(file, branch->target) |= facts_at(file, branch->source) & CODE_CALLS ?
							   CODE_EXPOSED :
							   CODE_BRANCHED_TO;
		return;
	}
	while (branch->target - start < CODE_LENGTH && !facts_at(file, start))
		start--;
	if (start + (facts_at(file, start) & CODE_LENGTH) > branch->target)
		pin(file, start, start + 1);
}

/* The kernel knows such a sequence by its addresses. */
static void pin_sequences(const struct file *file)
{
	size_t size = 0;
	const u8 *rows = file_bytes(file, file->sequences.start, &size);
	struct rseq_cs sequence;

	size = MIN(size, file->sequences.end - file->sequences.start);
	for (size_t at = 0; rows && at + sizeof(sequence) <= size; at += sizeof(sequence)) {
		memcpy(&sequence, rows + at, sizeof(sequence));
		pin(file, sequence.start_ip, sequence.start_ip + sequence.post_commit_offset);
	}
}

static int compare_branches(const void *a, const void *b)
{
	return COMPARE(((const struct branch *)a)->target, ((const struct branch *)b)->target);
}

void chart_code(struct file *file)
{
	struct update_layout update_layout = { .file = file };

	file->facts = xzalloc((file->code_end - file->code_start) * sizeof(*file->facts));
	decode_neighbours(&update_layout);
	vec_sort(&file->branches, compare_branches);
	vec_each_ref(branch, &file->branches)
		mark_branch(file, branch);
	vec_each(function, &file->functions)
		expose_function(file, function.start);
	vec_each(constant, &update_layout.constants)
		expose(file, constant);
	vec_each_ref(segment, &file->segments) {
		if (segment->p_flags & PF_X)
			scan_code(&update_layout, segment);
		scan_pointers(file, segment);
	}
	scan_tables(&update_layout);
	pin_sequences(file);
	arena_deinit(&update_layout.arena);
}
