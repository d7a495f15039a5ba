// SPDX-License-Identifier: GPL-2.0
/* Follows all paths through a function, and on each the distance between %rbp and %rsp. */
#include "runtime/user/tracer/cpu.h"
#include "runtime/user/tracer/cpu/x86_64/decode.h"

/* What stands in the place of a size. */
enum {
	NOT_REACHED = -1,
	NO_FRAME = -2, /* %rbp is not this function's */
	VARIES = -3,
};

struct flow {
	struct arena arena;
	const u8 *code;
	u32 size;
	s32 *sizes; /* as each instruction starts, by its offset */
	VEC(u32) pending;
	s32 at_tables; /* the size at the jumps whose targets are computed */
};

/* A call that never returns seems to lead to other code, which may have no frame. */
static s32 merge(s32 old, s32 new)
{
	if (old == NOT_REACHED || old == NO_FRAME)
		return new;
	return new == old || new == NO_FRAME ? old : VARIES;
}

static void reach(struct flow *flow, u64 offset, s32 size)
{
	if (offset >= flow->size || merge(flow->sizes[offset], size) == flow->sizes[offset])
		return;
	flow->sizes[offset] = merge(flow->sizes[offset], size);
	vec_push(&flow->arena, &flow->pending, (u32)offset);
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static bool writes(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
		   ZydisRegister name)
{
	for (u32 i = 0; i < instruction->operand_count; i++)
		if (is_register(&operands[i], name) &&
		    operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			return true;
	return false;
}

static s32 grown(s32 size, s64 by)
{
	return size + by >= 0 && size + by <= INT32_MAX ? (s32)(size + by) : VARIES;
}

static s32 size_after(const ZydisDecodedInstruction *instruction,
		      const ZydisDecodedOperand *operands, s32 size)
{
	const ZydisMnemonic mnemonic = instruction->mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_MOV && is_register(&operands[0], ZYDIS_REGISTER_RBP) &&
	    is_register(&operands[1], ZYDIS_REGISTER_RSP))
		return 0;
	if (writes(instruction, operands, ZYDIS_REGISTER_RBP))
		return NO_FRAME;
	if (size < 0 || mnemonic == ZYDIS_MNEMONIC_CALL ||
	    !writes(instruction, operands, ZYDIS_REGISTER_RSP))
		return size;
	if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP)
		return grown(size, mnemonic == ZYDIS_MNEMONIC_PUSH ? 8 : -8);
	if ((mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD) &&
	    operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return grown(size,
			     (mnemonic == ZYDIS_MNEMONIC_SUB ? 1 : -1) * operands[1].imm.value.s);
	return VARIES;
}

static void step(struct flow *flow, const ZydisDecoder *decoder, u32 offset)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisInstructionCategory category;
	u64 next;
	s32 size;

	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder, flow->code + offset, flow->size - offset,
						 &instruction, operands)))
		return;
	size = size_after(&instruction, operands, flow->sizes[offset]);
	category = instruction.meta.category;
	next = offset + instruction.length;
	if (is_direct_branch(&instruction) && category != ZYDIS_CATEGORY_CALL)
		reach(flow, next + instruction.raw.imm[0].value.s, size);
	else if (category == ZYDIS_CATEGORY_UNCOND_BR)
		flow->at_tables = merge(flow->at_tables, size);
	if (category != ZYDIS_CATEGORY_UNCOND_BR && category != ZYDIS_CATEGORY_RET)
		reach(flow, next, size);
}

static void follow(struct flow *flow, u32 offset, s32 size)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (reach(flow, offset, size); flow->pending.n;)
		step(flow, &decoder, flow->pending.v[--flow->pending.n]);
}

/* Code that nothing else leads to is taken for the cases of a switch. */
static void follow_tables(struct flow *flow)
{
	ZydisDecodedInstruction instruction;

	for (u32 offset = 0; decode(flow->code + offset, flow->size - offset, &instruction);
	     offset += instruction.length)
		if (flow->sizes[offset] == NOT_REACHED &&
		    instruction.mnemonic != ZYDIS_MNEMONIC_NOP)
			follow(flow, offset, flow->at_tables);
}

s64 frame_size(const u8 *code, u32 size, u32 offset)
{
	struct flow flow = { .code = code, .size = size, .at_tables = NOT_REACHED };
	s32 found;

	if (offset >= size)
		return -1;
	flow.sizes = arena_array(&flow.arena, s32, size);
	for (u32 i = 0; i < size; i++)
		flow.sizes[i] = NOT_REACHED;
	follow(&flow, 0, NO_FRAME);
	if (flow.sizes[offset] == NOT_REACHED && flow.at_tables >= 0)
		follow_tables(&flow);
	found = flow.sizes[offset];
	arena_deinit(&flow.arena);
	return MAX(found, -1);
}
