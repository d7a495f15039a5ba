// SPDX-License-Identifier: GPL-2.0
/* What instructions do to the flow of control and to registers, in 64-bit and 32-bit code. */
#include <Zydis/Zydis.h>

#include "debuginfo/cpu/x86_64/parts.h"

#define PREFIX_CS 0x2e
#define PREFIX_OPERAND_SIZE 0x66
#define JMP_SHORT 0xeb
#define JMP_NEAR 0xe9
#define CALL_NEAR 0xe8

/* How many instructions before its jump a switch may work out where that goes. */
#define SWITCH_LENGTH 8

/* An instruction's conditions have a bit for each combination of these flags. */
enum {
	CF = 1,
	PF = 2,
	ZF = 4,
	SF = 8,
	OF = 16,
	N_COMBINATIONS = 32
};

static const char flag_combination[] = "(__register(49) & 1 | __register(49) >> 1 & 2 | "
				       "__register(49) >> 4 & 12 | __register(49) >> 7 & 16)";

/* The low four bits of a conditional jump's opcode: a test, and whether to negate it. */
static uint32_t conditions_of(uint8_t opcode)
{
	uint32_t conditions = 0;

	for (unsigned int flags = 0; flags < N_COMBINATIONS; flags++) {
		const bool less = !(flags & SF) != !(flags & OF);
		const bool tests[] = { flags & OF, flags & CF, flags & ZF, flags & (CF | ZF),
				       flags & SF, flags & PF, less,	   less || flags & ZF };

		conditions |= (uint32_t)(tests[opcode >> 1 & 7] ^ (opcode & 1)) << flags;
	}
	return conditions;
}

static ZydisDecoder decoder_for(unsigned int pointer_size)
{
	ZydisDecoder decoder;

	if (pointer_size == sizeof(uint32_t))
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return decoder;
}

static bool tests_flags(const ZydisDecodedInstruction *decoded)
{
	return decoded->opcode >> 4 == (decoded->opcode_map == ZYDIS_OPCODE_MAP_0F ? 8 : 7);
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	/* Zydis has these among the branches, but they lead only to where an XBEGIN does. */
	if (decoded->mnemonic == ZYDIS_MNEMONIC_XABORT || decoded->mnemonic == ZYDIS_MNEMONIC_XEND)
		return FLOW_ONWARD;
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_NOP ||
				       decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ?
			       FLOW_PADDING :
			       FLOW_ONWARD;
	}
}

static bool decode(struct bytes code, uint64_t address, unsigned int pointer_size,
		   struct instruction *instruction)
{
	const ZydisDecoder decoder = decoder_for(pointer_size);
	ZydisDecodedInstruction decoded;

	if (!code.size || !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code.data,
								      code.size, &decoded)))
		return false;
	*instruction = (struct instruction){ .address = address,
					     .bytes = code.data,
					     .operation = decoded.mnemonic,
					     .size = decoded.length,
					     .flow = flow_of(&decoded) };
	if (decoded.raw.imm[0].is_relative)
		instruction->target = address + decoded.length + decoded.raw.imm[0].value.s;
	if (decoded.meta.category == ZYDIS_CATEGORY_UNCOND_BR)
		instruction->conditions = JUMPS_ALWAYS;
	else if (decoded.meta.category == ZYDIS_CATEGORY_COND_BR && tests_flags(&decoded))
		instruction->conditions = conditions_of(decoded.opcode);
	return true;
}

/* The longest NOPs have a segment prefix, after those for the size of their operand. */
static bool is_unprobeable_padding(const struct instruction *instruction)
{
	const char *byte = instruction->bytes;

	if (instruction->flow != FLOW_PADDING)
		return false;
	while (*byte == PREFIX_OPERAND_SIZE)
		byte++;
	return *byte == PREFIX_CS;
}

static uint64_t possible_target(struct bytes code, uint64_t address, size_t offset)
{
	const uint8_t *at = (const uint8_t *)code.data + offset;

	if (*at == JMP_SHORT || *at >> 4 == 7 || (*at & 0xfc) == 0xe0)
		return address + offset + 2 + (int8_t)bytes_number(code, offset + 1, 1);
	if (*at == JMP_NEAR || *at == CALL_NEAR || (*at >> 4 == 8 && offset && at[-1] == 0x0f))
		return address + offset + 5 + (int32_t)bytes_number(code, offset + 1, 4);
	return 0;
}

static bool may_jump_to(struct bytes code, uint64_t address, uint64_t target)
{
	for (size_t i = 0; i < code.size; i++)
		if ((uint8_t)code.data[i] != CALL_NEAR &&
		    possible_target(code, address, i) == target)
			return true;
	return false;
}

static bool is_part_of(ZydisRegister part, ZydisRegister whole)
{
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) == whole;
}

/* mov %rsi or %rdi, %rsp; or the same from where one of them points */
static bool takes_stack_from_argument(const uint8_t *code)
{
	return code[0] == 0x48 && (code[1] == 0x89 ? (code[2] & 0xf7) == 0xf4 :
						     code[1] == 0x8b && (code[2] & 0xbe) == 0x26);
}

/* After an alloca(), the stack pointer is put back before the return. */
static bool leaves_at_once(struct bytes code)
{
	struct instruction at = {};

	for (int i = 0; i < SWITCH_LENGTH * 3 && decode(code, 0, sizeof(uint64_t), &at); i++) {
		if (at.flow != FLOW_ONWARD)
			return at.flow == FLOW_RETURN || (at.flow == FLOW_JUMP && !at.target);
		if (at.operation == ZYDIS_MNEMONIC_LEAVE ||
		    !memcmp(at.bytes, "\x48\x8d\x65", MIN(at.size, 3)) ||
		    !memcmp(at.bytes, "\x48\x89\xec", MIN(at.size, 3)))
			break;
		bytes_skip(&code, at.size);
	}
	return false;
}

static bool switches_stacks(struct bytes code)
{
	for (; code.size > 3; bytes_skip(&code, 1))
		if (takes_stack_from_argument((const uint8_t *)code.data) && leaves_at_once(code))
			return true;
	return false;
}

static bool pops(const struct instruction *instruction)
{
	return instruction->operation == ZYDIS_MNEMONIC_POP ||
	       instruction->operation == ZYDIS_MNEMONIC_LEAVE;
}

static bool may_not_go_on(const struct instruction *instruction)
{
	switch (instruction->operation) {
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_SYSCALL:
		return true;
	default:
		return false;
	}
}

static uint64_t table_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !operand->mem.base ?
		       (uint64_t)operand->mem.disp.value :
		       0;
}

/* The rows of a switch's table are distances, and so are added to something. */
static bool jump_is_computed(const struct instruction *first, const struct instruction *jump,
			     unsigned int pointer_size, uint64_t *table)
{
	const ZydisDecoder decoder = decoder_for(pointer_size);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisRegister holder;

	ZydisDecoderDecodeFull(&decoder, jump->bytes, jump->size, &decoded, operands);
	*table = table_of(operands);
	if (decoded.attributes & ZYDIS_ATTRIB_HAS_NOTRACK)
		return true;
	if (operands->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return false;
	holder = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operands->reg.value);
	for (ptrdiff_t back = 1; back <= MIN(jump - first, SWITCH_LENGTH); back++) {
		const struct instruction *at = jump - back;

		if (at->flow != FLOW_ONWARD)
			break;
		ZydisDecoderDecodeFull(&decoder, at->bytes, at->size, &decoded, operands);
		if (!decoded.operand_count || operands->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    !(operands->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
		    !is_part_of(operands->reg.value, holder))
			continue;
		if (decoded.mnemonic == ZYDIS_MNEMONIC_MOV)
			*table = table_of(&operands[1]);
		return decoded.mnemonic == ZYDIS_MNEMONIC_ADD ||
		       (decoded.mnemonic == ZYDIS_MNEMONIC_LEA && operands[1].mem.index);
	}
	return false;
}

/* The registers that hold results, by their numbers in DWARF. */
static ZydisRegister result_register(int number)
{
	if (number >= XMM0)
		return ZYDIS_REGISTER_ZMM0 + (number - XMM0);
	return number ? ZYDIS_REGISTER_RDX : ZYDIS_REGISTER_RAX;
}

/* A push aligns the stack, and the others set a register that they also name as a source. */
static bool ignores_its_input(const ZydisDecodedInstruction *decoded,
			      const ZydisDecodedOperand *operands)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_PUSH:
		return true;
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_SBB:
	case ZYDIS_MNEMONIC_PXOR:
	case ZYDIS_MNEMONIC_XORPS:
	case ZYDIS_MNEMONIC_XORPD:
	case ZYDIS_MNEMONIC_VPXOR:
	case ZYDIS_MNEMONIC_VXORPS:
	case ZYDIS_MNEMONIC_VXORPD:
	case ZYDIS_MNEMONIC_PCMPEQD:
		return operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[0].reg.value == operands[1].reg.value;
	default:
		return false;
	}
}

/* A conversion keeps the upper part of its destination, which is no use of it. */
static bool reads(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand)
{
	return operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
	       !(operand->id == 0 && decoded->meta.category == ZYDIS_CATEGORY_CONVERT &&
		 operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT);
}

static enum register_use use_of_result(const struct instruction *instruction,
				       unsigned int pointer_size, int number)
{
	const ZydisDecoder decoder = decoder_for(pointer_size);
	const ZydisRegister wanted = result_register(number);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	enum register_use use = REGISTER_UNUSED;
	ZydisDecodedInstruction decoded;
	bool has_input;

	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->size,
						 &decoded, operands)))
		return REGISTER_WRITTEN;
	has_input = !ignores_its_input(&decoded, operands);
	for (const ZydisDecodedOperand *at = operands; at < operands + decoded.operand_count;
	     at++) {
		if (at->type == ZYDIS_OPERAND_TYPE_MEMORY && has_input &&
		    (is_part_of(at->mem.base, wanted) || is_part_of(at->mem.index, wanted)))
			return REGISTER_READ;
		if (at->type != ZYDIS_OPERAND_TYPE_REGISTER || !is_part_of(at->reg.value, wanted))
			continue;
		if (has_input && reads(&decoded, at))
			return REGISTER_READ;
		if (at->actions & ZYDIS_OPERAND_ACTION_WRITE)
			use = REGISTER_WRITTEN;
	}
	return use;
}

const struct cpu_code x86_64_code = {
	.flag_combination = flag_combination,
	.decode = decode,
	.pops = pops,
	.may_not_go_on = may_not_go_on,
	.is_unprobeable_padding = is_unprobeable_padding,
	.use_of_result = use_of_result,
	.jump_is_computed = jump_is_computed,
	.switches_stacks = switches_stacks,
	.possible_target = possible_target,
	.may_jump_to = may_jump_to,
	.loaded_addresses = x86_64_loaded_addresses,
	.system_call = "\x0f\x05",
	.plt_alignment = 8,
	.plt_slot = x86_64_plt_slot,
	.go_stack_check = x86_64_go_stack_check,
	.goroutine_slot = x86_64_goroutine_slot,
};
