// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/cpu/code.h"

#include <string.h>

#include "runtime/bpf/common/kernel_code.h"
#include "runtime/core/cpu/x86_64/registers.h"

#define CALL 0xe8
#define JUMP 0xe9
#define BREAKPOINT 0xcc
#define LANDING_PAD_SIZE 4

/* Where no pointer leads to a function, the kernel puts a no-op of its own choice over endbr64. */
static bool is_landing_pad(const u8 *code)
{
	return !memcmp(code, "\xf3\x0f\x1e\xfa", LANDING_PAD_SIZE) ||
	       !memcmp(code, "\x66\x0f\x1f\x00", LANDING_PAD_SIZE) ||
	       !memcmp(code, "\x0f\x1f\x40", 3);
}

int cpu_ftrace_call(const u8 code[CPU_FUNCTION_HEAD])
{
	int at = is_landing_pad(code) ? LANDING_PAD_SIZE : 0;
	bool is_traced = code[at] == CALL || code[at] == JUMP || code[at] == BREAKPOINT;

	return is_traced || !memcmp(code + at, "\x0f\x1f\x44\x00\x00", 5) ? at : -1;
}

u64 cpu_first_jump(const u8 code[CPU_FUNCTION_HEAD], u64 address)
{
	int at = is_landing_pad(code) ? LANDING_PAD_SIZE : 0;
	s32 distance;

	memcpy(&distance, code + at + 1, sizeof(distance));
	return code[at] == JUMP ? address + at + 1 + sizeof(distance) + distance : 0;
}

u32 cpu_register_need(s64 number)
{
	static const u8 arguments[TRAMPOLINE_ARGUMENTS] = { 5, 4, 1, 2, 8, 9 };

	for (u32 i = 0; i < TRAMPOLINE_ARGUMENTS; i++)
		if (number == arguments[i])
			return 1U << i;
	switch (number) {
	case 0:
		return NEEDS_RESULT;
	case DWARF_IP:
		return NEEDS_IP;
	case DWARF_SP:
		return NEEDS_SP;
	default:
		return NEEDS_OTHERS;
	}
}
