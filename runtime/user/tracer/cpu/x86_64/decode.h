/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_USER_TRACER_CPU_X86_64_DECODE_H
#define SONDE_USER_TRACER_CPU_X86_64_DECODE_H

#include <Zydis/Zydis.h>

#include "runtime/user/tracer/patching/patch.h"

#define SYSCALL_INSTRUCTION "\x0f\x05"
#define SYSCALL_SIZE 2

static inline bool decode(const u8 *bytes, size_t size, ZydisDecodedInstruction *instruction)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return bytes && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size,
								   instruction));
}

static inline bool decode_at(const struct file *file, u64 address,
			     ZydisDecodedInstruction *instruction)
{
	size_t size = 0;
	const u8 *bytes = file_bytes(file, address, &size);

	return decode(bytes, size, instruction);
}

static inline bool is_direct_branch(const ZydisDecodedInstruction *instruction)
{
	return instruction->raw.imm[0].is_relative;
}

#endif
