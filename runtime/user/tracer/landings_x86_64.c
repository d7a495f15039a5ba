// SPDX-License-Identifier: GPL-2.0
/*
 * Finds every place that a branch may lead to, since a jump must not be written across one. It errs
 * on the safe side: bytes that only look like a branch cost a site its jump, and no more.
 */
#include "runtime/user/tracer/decode_x86_64.h"

#define SHORT_REACH (128 + ZYDIS_MAX_INSTRUCTION_LENGTH + MAX_JUMP)

struct survey {
	const struct file *file;
	u8 *landings;
	struct arena arena;
	VEC(u64) tables; /* the data that code takes the address of */
};

static bool mark(struct survey *survey, u64 address)
{
	u64 at = address - survey->file->code_start;

	if (at >= survey->file->code_end - survey->file->code_start)
		return false;
	survey->landings[at / 8] |= 1 << at % 8;
	return true;
}

static s32 s32_at(const u8 *bytes)
{
	s32 value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

/* Long branches and `lea label(%rip)` reach from anywhere, so they are found by their bytes. */
static void scan_code(struct survey *survey, const GElf_Phdr *segment)
{
	const u8 *code = survey->file->bytes + segment->p_offset;

	for (u64 at = 2; at + sizeof(s32) <= segment->p_filesz; at++) {
		u8 last = code[at - 1], before = code[at - 2];
		bool is_lea = before == 0x8d && (last & 0xc7) == 0x05;
		u64 target;

		if (!is_lea && last != 0xe8 && last != 0xe9 && (before != 0x0f || last >> 4 != 8))
			continue;
		target = segment->p_vaddr + at + sizeof(s32) + s32_at(code + at);
		mark(survey, target);
		if (is_lea && target % sizeof(s32) == 0)
			vec_push(&survey->arena, &survey->tables, target);
	}
}

/* Tables of labels, and the relocations that fill such tables. */
static void scan_pointers(struct survey *survey, const GElf_Phdr *segment)
{
	const u8 *data = survey->file->bytes + segment->p_offset;
	u64 pointer;

	for (u64 at = -segment->p_vaddr % sizeof(pointer);
	     at + sizeof(pointer) <= segment->p_filesz; at += sizeof(pointer)) {
		memcpy(&pointer, data + at, sizeof(pointer));
		mark(survey, pointer);
	}
}

/* A switch statement's table holds distances from its own start. */
static void scan_tables(struct survey *survey)
{
	vec_sort(&survey->tables, compare_addresses);
	vec_each(table, &survey->tables) {
		size_t size = 0;
		const u8 *rows = file_bytes(survey->file, table, &size);

		if (table_index + 1 < survey->tables.n)
			size = MIN(size, survey->tables.v[table_index + 1] - table);
		for (size_t at = 0; rows && at + sizeof(s32) <= size; at += sizeof(s32))
			if (!mark(survey, table + s32_at(rows + at)))
				break;
	}
}

static void decode_range(struct survey *survey, u64 at, u64 end)
{
	ZydisDecodedInstruction instruction;

	while (at < end) {
		if (!decode_at(survey->file, at, &instruction)) {
			at++;
			continue;
		}
		at += instruction.length;
		if (is_direct_branch(&instruction))
			mark(survey, at + instruction.raw.imm[0].value.s);
		else if (instruction.raw.imm[0].size >= 32)
			mark(survey, instruction.raw.imm[0].value.u);
	}
}

/* Short branches are too easily mistaken, so the functions near a patch are decoded. */
static void decode_neighbours(struct survey *survey)
{
	const struct file *file = survey->file;
	u64 start = file->code_start;
	u32 next = 0;

	while (start < file->code_end) {
		u64 end = next_function(file, start);

		while (next < file->patches.n &&
		       file->patches.v[next].address + SHORT_REACH < start)
			next++;
		if (next < file->patches.n && file->patches.v[next].address < end + SHORT_REACH)
			decode_range(survey, start, end);
		start = end;
	}
}

/* Go makes up a return address after a NOP that starts a function, where no call has been. */
static void mark_function(struct survey *survey, u64 start)
{
	static const u8 nop_and_call[] = { 0x90, 0xe8 };
	size_t size = 0;
	const u8 *code = file_bytes(survey->file, start, &size);

	mark(survey, start);
	if (code && size >= sizeof(nop_and_call) &&
	    !memcmp(code, nop_and_call, sizeof(nop_and_call)))
		mark(survey, start + 1);
}

u8 *find_landings(const struct file *file)
{
	struct survey survey = {
		.file = file,
		.landings = xzalloc((file->code_end - file->code_start) / 8 + 1),
	};

	vec_each(function, &file->functions)
		mark_function(&survey, function);
	vec_each_ref(patch, &file->patches)
		if (!patch->is_for_loop)
			mark(&survey, patch->address);
	vec_each_ref(segment, &file->segments) {
		if (segment->p_flags & PF_X)
			scan_code(&survey, segment);
		scan_pointers(&survey, segment);
	}
	scan_tables(&survey);
	decode_neighbours(&survey);
	arena_deinit(&survey.arena);
	return survey.landings;
}
