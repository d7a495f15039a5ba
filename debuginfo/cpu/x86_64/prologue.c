// SPDX-License-Identifier: GPL-2.0
/* Follows the moves at the start of a function, as far as they are sure to run. */
#include <Zydis/Zydis.h>

#include "debuginfo/cpu/x86_64/parts.h"
#include "debuginfo/variables/formula.h"

#define MAX_INSTRUCTIONS 256

/* The low bytes of a register, in terms of the state at the entry. */
struct content {
	const struct formula *value;
	unsigned int size;
	bool is_stack_address;
	int64_t offset; /* of such an address, from the first stack pointer */
};

struct prologue {
	struct arena *arena;
	struct content registers[XMM15 + 1];
	struct spills *spills;
};

/* Returns -1 for the registers that no argument comes in. */
static int dwarf_number(ZydisRegister reg)
{
	static const uint8_t first[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI };
	const ZydisRegister whole =
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	const unsigned int id = (uint8_t)ZydisRegisterGetId(whole);

	if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64)
		return id < ARRAY_SIZE(first) ? first[id] : (int)id;
	if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_ZMM && XMM0 + id <= XMM15)
		return XMM0 + (int)id;
	return -1;
}

static bool is_high_byte(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

static struct content content_of(const struct prologue *p, ZydisRegister reg)
{
	const int number = dwarf_number(reg);

	return number < 0 || is_high_byte(reg) ? (struct content){} : p->registers[number];
}

static struct content address_of(const struct prologue *p, const ZydisDecodedOperandMem *memory)
{
	struct content base = content_of(p, memory->base);

	if (memory->index || base.size < sizeof(uint64_t) || memory->segment == ZYDIS_REGISTER_FS ||
	    memory->segment == ZYDIS_REGISTER_GS)
		return (struct content){};
	base.offset += memory->disp.value;
	base.value = formula_with(p->arena, FORMULA_ADD, base.value, memory->disp.value);
	return base;
}

/* Memory outside the function's own frame is as it was, since a store there ends the search. */
static struct content load(const struct prologue *p, struct content address, unsigned int size)
{
	size = MIN(size, sizeof(uint64_t));
	if (!address.is_stack_address || address.offset >= 0)
		return (struct content){ formula_load(p->arena, address.value, size),
					 .size = size };
	for (uint32_t i = p->spills->n; i--;) {
		const struct spill *spill = &p->spills->v[i];

		if (spill->offset == address.offset)
			return (struct content){ spill->value, .size = MIN(spill->size, size) };
		if (spill->offset < address.offset + size &&
		    address.offset < spill->offset + spill->size)
			break;
	}
	return (struct content){};
}

static struct content read_operand(const struct prologue *p, const ZydisDecodedOperand *operand)
{
	struct content content = {};

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return load(p, address_of(p, &operand->mem), operand->size / 8);
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		content = content_of(p, operand->reg.value);
	content.size = MIN(content.size, operand->size / 8U);
	content.is_stack_address &= content.size == sizeof(uint64_t);
	return content;
}

/* Returns false for a store that may be to anywhere. */
static bool write_operand(struct prologue *p, const ZydisDecodedOperand *operand,
			  struct content content)
{
	const unsigned int size = operand->size / 8;
	struct content address;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		const int number = dwarf_number(operand->reg.value);

		if (number >= 0)
			p->registers[number] =
				is_high_byte(operand->reg.value) ? (struct content){} : content;
		return true;
	}
	address = address_of(p, &operand->mem);
	if (!address.is_stack_address || address.offset + size > 0)
		return false;
	vec_push(p->arena, p->spills,
		 { address.offset, size,
		   content.size >= size && !content.is_stack_address ? content.value : NULL });
	return true;
}

static void lower_stack_pointer(struct prologue *p, int64_t distance)
{
	struct content *sp = &p->registers[RSP];

	sp->offset -= distance;
	sp->value = formula_with(p->arena, FORMULA_SUB, sp->value, distance);
}

static bool step(struct prologue *p, const ZydisDecodedInstruction *instruction,
		 const ZydisDecodedOperand *operands)
{
	const bool has_immediate = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	struct content content = {};

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		lower_stack_pointer(p, instruction->operand_width / 8);
		return true;
	case ZYDIS_MNEMONIC_SUB:
		if (!has_immediate || operands->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    operands->reg.value != ZYDIS_REGISTER_RSP)
			break;
		lower_stack_pointer(p, operands[1].imm.value.s);
		return true;
	case ZYDIS_MNEMONIC_AND:
		content = has_immediate ? read_operand(p, operands) : content;
		content.value =
			formula_with(p->arena, FORMULA_AND, content.value, operands[1].imm.value.s);
		content.is_stack_address = false;
		return write_operand(p, operands, content);
	case ZYDIS_MNEMONIC_MOVSD:
		if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP)
			return false;
		fallthrough;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_MOVSS:
	case ZYDIS_MNEMONIC_MOVAPS:
		return write_operand(p, operands, read_operand(p, operands + 1));
	default:
		break;
	}
	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + instruction->operand_count; operand++) {
		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if ((operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		     operand->reg.value == ZYDIS_REGISTER_RIP) ||
		    !write_operand(p, operand, content))
			return false;
	}
	return true;
}

void x86_64_find_spills(struct arena *arena, struct bytes code, struct spills *spills)
{
	struct prologue p = { arena, .spills = spills };
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	for (int number = 0; number <= XMM15; number++)
		p.registers[number] =
			(struct content){ formula_leaf(arena, FORMULA_REGISTER, number),
					  sizeof(uint64_t), number == RSP, 0 };
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (int i = 0; i < MAX_INSTRUCTIONS &&
			ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size,
							    &instruction, operands)) &&
			step(&p, &instruction, operands);
	     i++)
		bytes_skip(&code, instruction.length);
}
