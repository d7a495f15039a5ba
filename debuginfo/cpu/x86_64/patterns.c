// SPDX-License-Identifier: GPL-2.0
/* Sequences that compilers and linkers emit, which are recognised by their bytes. */
#include "debuginfo/cpu/x86_64/parts.h"

#define REX_R 0x04
#define MAX_GO_PREAMBLE 32

/* lea disp32(%rip), %reg */
static bool is_relative_lea(const uint8_t *code)
{
	return (code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05;
}

/* mov $imm32, %reg */
static bool is_immediate_mov(const uint8_t *code)
{
	return (code[0] & 0xf8) == 0xb8;
}

void x86_64_loaded_addresses(struct bytes code, uint64_t address, bool fixed, struct arena *arena,
			     struct addresses *loaded)
{
	for (size_t i = 0; i + 5 <= code.size; i++) {
		const uint8_t *at = (const uint8_t *)code.data + i;

		if (i + 7 <= code.size && is_relative_lea(at))
			vec_push(arena, loaded,
				 address + i + 7 + (int32_t)bytes_number(code, i + 3, 4));
		else if (fixed && is_immediate_mov(at))
			vec_push(arena, loaded, bytes_number(code, i + 1, 4));
	}
}

/* [endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip) */
uint64_t x86_64_plt_slot(struct bytes code, uint64_t address)
{
	size_t at = bytes_number(code, 0, 4) == 0xfa1e0ff3 ? 4 : 0;

	at += bytes_number(code, at, 2) == 0xbb41 ? 6 : 0;
	at += bytes_number(code, at, 1) == 0xf2;
	if (bytes_number(code, at, 2) != 0x25ff)
		return 0;
	return address + at + 6 + (int32_t)bytes_number(code, at + 2, 4);
}

/* [find the frame's end in %r12] cmp 16(%r14), %rsp or %r12; jbe */
size_t x86_64_go_stack_check(struct bytes code)
{
	for (size_t at = 0; at < MAX_GO_PREAMBLE; at++) {
		if ((bytes_number(code, at, 4) | REX_R) != 0x10663b4d)
			continue;
		if (bytes_number(code, at + 4, 1) == 0x76)
			return at + 4 + 2;
		if (bytes_number(code, at + 4, 2) == 0x860f)
			return at + 4 + 6;
	}
	return 0;
}

/* mov %fs:SLOT, %r14; or in position-independent code, mov $SLOT, %r14; mov %fs:(%r14), %r14 */
int32_t x86_64_goroutine_slot(struct bytes code)
{
	const char *direct = memmem(code.data, code.size, "\x64\x4c\x8b\x34\x25", 5);
	const char *indirect = direct ? NULL : memmem(code.data, code.size, "\x64\x4d\x8b\x36", 4);

	if (direct)
		return (int32_t)bytes_number(code, direct + 5 - code.data, 4);
	if (indirect && indirect >= code.data + 7 && !memcmp(indirect - 7, "\x49\xc7\xc6", 3))
		return (int32_t)bytes_number(code, indirect - 4 - code.data, 4);
	return 0;
}
