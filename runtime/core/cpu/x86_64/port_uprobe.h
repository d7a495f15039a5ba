/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a program would still do the same with a uprobe on an instruction. */
#ifndef SONDE_CORE_CPU_X86_64_PORT_UPROBE_H
#define SONDE_CORE_CPU_X86_64_PORT_UPROBE_H

#include "runtime/abi/types.h"

#define CPU_INSTRUCTION_HEAD 5

static inline bool is_branch_or_nop(u8 opcode)
{
	switch (opcode) {
	case 0x70 ... 0x7f:
	case 0x90:
	case 0x9a:
	case 0x9d: /* popf is treated apart too */
	case 0xc2 ... 0xc3:
	case 0xca ... 0xcb:
	case 0xe8 ... 0xeb:
	case 0xff:
		return true;
	default:
		return false;
	}
}

/* uprobes overlook the prefixes of AVX, and so take some vector instructions for branches. */
static inline bool cpu_uprobe_is_safe(const u8 code[CPU_INSTRUCTION_HEAD])
{
	switch (code[0]) {
	case 0xc5:
		return !is_branch_or_nop(code[2]);
	case 0xc4:
		return !is_branch_or_nop(code[3]);
	case 0x62:
		return !is_branch_or_nop(code[4]);
	default:
		return true;
	}
}

#endif
