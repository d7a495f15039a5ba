/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers that DWARF gives the registers, and that primitives take. */
#ifndef SONDE_CORE_CPU_X86_64_REGISTERS_H
#define SONDE_CORE_CPU_X86_64_REGISTERS_H

enum {
	DWARF_ORIG_AX = -1, /* ours: the number of a system call */
	DWARF_SP = 7,
	DWARF_IP = 16,
	DWARF_XMM0 = 17,
	DWARF_XMM15 = 32,
	DWARF_FLAGS = 49,
	DWARF_CS = 51,
	DWARF_SS = 52,
	DWARF_FS_BASE = 58,
};

#define REGISTER_ARGUMENTS 6

#define NO_REGISTERS "this probe has no registers"

#endif
