// SPDX-License-Identifier: GPL-2.0
/* Registers, relocations and thread-local storage, by the System V ABI for x86-64. */
#include <elf.h>

#include "debuginfo/cpu/x86_64/parts.h"

#define NARROW_STACK_POINTER 4 /* esp */

static unsigned int stack_register(unsigned int pointer_size)
{
	return pointer_size == sizeof(uint32_t) ? NARROW_STACK_POINTER : RSP;
}

/* eax, ecx, edx, ebx, esp, ebp, esi, edi and eip; and from 21 on, xmm0 to xmm7. */
static int widen_register(uint64_t number)
{
	static const uint8_t general[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, RIP };

	if (number < ARRAY_SIZE(general))
		return general[number];
	return number >= 21 && number <= 28 ? (int)number - 4 : -1;
}

/* The general registers, the program counter, and xmm0 to xmm15. */
static bool register_is_readable(int64_t number)
{
	return number >= 0 && number <= XMM15;
}

static bool register_is_vector(int64_t number)
{
	return number >= XMM0 && number <= XMM15;
}

static bool relocation_is_relative(uint32_t type)
{
	return type == R_X86_64_PC32 || type == R_X86_64_PLT32;
}

static unsigned int relocation_size(uint32_t type)
{
	switch (type) {
	case R_X86_64_64:
		return 8;
	case R_X86_64_32:
	case R_X86_64_32S:
		return 4;
	default:
		return relocation_is_relative(type) ? 4 : 0;
	}
}

/* The variables end below the thread pointer, as near as leaves them aligned as in the file. */
static int64_t first_thread_block(uint64_t address, uint64_t size, uint64_t alignment)
{
	return -(int64_t)(size + -(address + size) % alignment);
}

const struct cpu_abi x86_64_abi = {
	.pc_register = RIP,
	.frame_register = RBP,
	.result_register = RAX,
	.thread_register = FS_BASE,
	.stack_register = stack_register,
	.register_is_readable = register_is_readable,
	.register_is_vector = register_is_vector,
	.widen_register = widen_register,
	.place_parameters = x86_64_place_parameters,
	.place_result = x86_64_place_result,
	.entry_frame = x86_64_entry_frame,
	.find_spills = x86_64_find_spills,
	.parse_operand = x86_64_parse_operand,
	.relocation_size = relocation_size,
	.relocation_is_relative = relocation_is_relative,
	.ifunc_relocation = R_X86_64_IRELATIVE,
	.thread_offset_relocation = R_X86_64_TPOFF64,
	.thread_module_relocation = R_X86_64_DTPMOD64,
	.first_thread_block = first_thread_block,
};
