// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/compiler/assembly.h"

static struct line *add_line(struct assembly *a)
{
	vec_push(a->arena, &a->lines[a->section], (struct line){});
	return &vec_last(&a->lines[a->section]);
}

u32 asm_new_label(struct assembly *a)
{
	vec_push(a->arena, &a->positions, 0);
	return a->positions.n;
}

void asm_label(struct assembly *a, u32 label)
{
	*add_line(a) = (struct line){ LINE_LABEL, .label = label };
}

void asm_raw(struct assembly *a, u8 code, u8 to, u8 from, s16 offset, s32 immediate)
{
	add_line(a)->instruction = (struct bpf_insn){ code, to, from, offset, immediate };
}

/* Of the instruction that was written so many lines ago. */
static void refer(struct assembly *a, u32 back, int kind, u32 label)
{
	struct line *line = &vec_last(&a->lines[a->section]) - back;

	line->kind = kind;
	line->label = label;
}

static u8 alu_class(u8 size)
{
	return size == 8 ? BPF_ALU64 : BPF_ALU;
}

void asm_alu(struct assembly *a, u8 code, u8 size, u8 to, u8 from)
{
	asm_raw(a, alu_class(size) | code | BPF_X, to, from, 0, 0);
}

void asm_alu_number(struct assembly *a, u8 code, u8 size, u8 to, s32 number)
{
	asm_raw(a, alu_class(size) | code, to, 0, 0, number);
}

void asm_move(struct assembly *a, u8 to, u8 from)
{
	if (to != from)
		asm_alu(a, BPF_MOV, 8, to, from);
}

static void load_wide(struct assembly *a, u8 to, u8 meaning, s32 low, s32 high)
{
	asm_raw(a, BPF_DW | BPF_IMM, to, meaning, 0, low);
	asm_raw(a, 0, 0, 0, 0, high);
}

void asm_number(struct assembly *a, u8 to, s64 number)
{
	if (number == (s32)number || number == (u32)number)
		asm_alu_number(a, BPF_MOV, number < 0 ? 8 : 4, to, (s32)number);
	else
		load_wide(a, to, 0, (s32)number, (s32)(number >> 32));
}

static u8 size_code(u8 size)
{
	static const u8 codes[] = { [1] = BPF_B, [2] = BPF_H, [4] = BPF_W, [8] = BPF_DW };

	return codes[size];
}

void asm_load(struct assembly *a, u8 size, u8 to, u8 base, s32 offset)
{
	asm_raw(a, BPF_LDX | BPF_MEM | size_code(size), to, base, (s16)offset, 0);
}

void asm_store(struct assembly *a, u8 size, u8 base, s32 offset, u8 from)
{
	asm_raw(a, BPF_STX | BPF_MEM | size_code(size), base, from, (s16)offset, 0);
}

void asm_store_number(struct assembly *a, u8 size, u8 base, s32 offset, s32 number)
{
	asm_raw(a, BPF_ST | BPF_MEM | size_code(size), base, 0, (s16)offset, number);
}

void asm_atomic(struct assembly *a, u8 code, u8 size, u8 base, s32 offset, u8 from)
{
	asm_raw(a, BPF_STX | BPF_ATOMIC | size_code(size), base, from, (s16)offset, code);
}

void asm_jump(struct assembly *a, u32 label)
{
	asm_raw(a, BPF_JMP | BPF_JA, 0, 0, 0, 0);
	refer(a, 0, LINE_JUMP, label);
}

static u8 jump_class(u8 size)
{
	return size == 8 ? BPF_JMP : BPF_JMP32;
}

void asm_branch(struct assembly *a, u8 test, u8 size, u8 left, u8 right, u32 label)
{
	asm_raw(a, jump_class(size) | test | BPF_X, left, right, 0, 0);
	refer(a, 0, LINE_JUMP, label);
}

void asm_branch_number(struct assembly *a, u8 test, u8 size, u8 left, s32 number, u32 label)
{
	asm_raw(a, jump_class(size) | test, left, 0, 0, number);
	refer(a, 0, LINE_JUMP, label);
}

void asm_choose(struct assembly *a, u8 reg, const struct choice_case *cases, u32 count)
{
	u32 half = count / 2, upper;

	if (count == 1) {
		asm_jump(a, cases->label);
		return;
	}
	upper = count - half == 1 ? cases[half].label : asm_new_label(a);
	asm_branch_number(a, BPF_JGE, 4, reg, (s32)cases[half].number, upper);
	asm_choose(a, reg, cases, half);
	if (count - half > 1) {
		asm_label(a, upper);
		asm_choose(a, reg, cases + half, count - half);
	}
}

void asm_call(struct assembly *a, u32 label)
{
	asm_raw(a, BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 0);
	refer(a, 0, LINE_FUNCTION, label);
}

void asm_helper(struct assembly *a, u32 id)
{
	asm_raw(a, BPF_JMP | BPF_CALL, 0, 0, 0, (s32)id);
}

void asm_exit(struct assembly *a)
{
	asm_raw(a, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

void asm_function_address(struct assembly *a, u8 to, u32 label)
{
	load_wide(a, to, BPF_PSEUDO_FUNC, 0, 0);
	refer(a, 1, LINE_FUNCTION, label);
}

void asm_heap_address(struct assembly *a, u8 to, u64 address)
{
	const struct linkage *linkage = a->compiler->linkage;

	load_wide(a, to, BPF_PSEUDO_MAP_VALUE, linkage->heap_fd,
		  (s32)(HEAP_LOW_MARGIN + (address & (linkage->heap_size - 1))));
}

void asm_text_address(struct assembly *a, u8 to, u64 address)
{
	struct bpf_code *code = a->compiler->code;
	u64 byte;

	load_wide(a, to, BPF_PSEUDO_MAP_VALUE, 0, (s32)code->texts.n);
	refer(a, 1, LINE_TEXT, 0);
	while (a->compiler->linkage->read_fixed(address++, 1, &byte) && byte)
		vec_push(a->arena, &code->texts, (char)byte);
	vec_push(a->arena, &code->texts, '\0');
}

void asm_variable_address(struct assembly *a, u8 to, u32 btf_id)
{
	load_wide(a, to, BPF_PSEUDO_BTF_ID, (s32)btf_id, 0);
}

void asm_map(struct assembly *a, u8 to, int fd)
{
	load_wide(a, to, BPF_PSEUDO_MAP_FD, fd, 0);
}

void asm_confine(struct assembly *a, u8 reg, u32 alignment)
{
	asm_alu_number(a, BPF_AND, 4, reg, (s32)(a->compiler->linkage->heap_size - alignment));
	asm_alu(a, BPF_ADD, 8, reg, HEAP_REGISTER);
}

void asm_confine_argument(struct assembly *a, u8 reg, char letter)
{
	if (letter == 'b' || letter == 'w')
		asm_confine(a, reg, letter == 'w' ? 8 : 1);
	else if (letter == 'z')
		asm_alu_number(a, BPF_AND, 4, reg, HEAP_HIGH_MARGIN - 1);
	if (letter == 'l') {
		asm_alu_number(a, BPF_AND, 4, reg, sizeof(u64) - 1);
		asm_alu_number(a, BPF_ADD, 4, reg, 1);
	}
}

bool asm_uses(const struct assembly *a, u8 reg)
{
	for (int section = 0; section < N_SECTIONS; section++)
		vec_each_ref(line, &a->lines[section])
			if (line->instruction.dst_reg == reg || line->instruction.src_reg == reg)
				return true;
	return false;
}

static void place_line(struct assembly *a, const struct line *line)
{
	struct bpf_code *code = a->compiler->code;
	u32 position = code->instructions.n;

	if (line->kind == LINE_LABEL) {
		a->positions.v[line->label - 1] = position;
		return;
	}
	if (line->kind == LINE_TEXT)
		vec_push(a->arena, &code->text_uses, position);
	else if (line->kind != LINE_PLAIN)
		vec_push(a->arena, &a->references,
			 (struct reference){ position, line->label, line->kind == LINE_JUMP });
	vec_push(a->arena, &code->instructions, line->instruction);
}

static bool is_plain_jump(const struct line *line)
{
	return line->kind == LINE_JUMP && line->instruction.code == (BPF_JMP | BPF_JA);
}

static bool is_next(u32 label, const struct line *line, const struct line *end)
{
	for (; line < end && line->kind == LINE_LABEL; line++)
		if (line->label == label)
			return true;
	return false;
}

/* Whether it only steps over a jump, and has an opposite that can take the place of both. */
static bool skips_jump(const struct line *line, const struct line *end)
{
	return line->kind == LINE_JUMP && opposite_test(BPF_OP(line->instruction.code)) &&
	       line + 1 < end && is_plain_jump(line + 1) && is_next(line->label, line + 2, end);
}

static void place_lines(struct assembly *a, const struct line *line, const struct line *end)
{
	for (; line < end; line++) {
		struct line copy = *line;
		u8 test = BPF_OP(copy.instruction.code);

		if (skips_jump(line, end)) {
			copy.instruction.code ^= test ^ opposite_test(test);
			copy.label = (++line)->label;
		}
		if (!is_plain_jump(&copy) || !is_next(copy.label, line + 1, end))
			place_line(a, &copy);
	}
}

void asm_end_subprogram(struct assembly *a, struct subprogram subprogram)
{
	subprogram.start = a->compiler->code->instructions.n;
	vec_push(a->arena, &a->compiler->code->subprograms, subprogram);
	for (int section = 0; section < N_SECTIONS; section++) {
		place_lines(a, a->lines[section].v, a->lines[section].v + a->lines[section].n);
		a->lines[section].n = 0;
	}
	a->section = SECTION_HOT;
}

void asm_end_program(struct assembly *a)
{
	vec_each(reference, &a->references) {
		struct bpf_insn *instruction =
			&a->compiler->code->instructions.v[reference.position];
		s32 distance = (s32)(a->positions.v[reference.label - 1] - reference.position - 1);

		if (!reference.is_jump)
			instruction->imm = distance;
		else if (distance == (s16)distance)
			instruction->off = (s16)distance;
		else
			compiler_overflow(a->compiler, "instructions in one function");
	}
}
