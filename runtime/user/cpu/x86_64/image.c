// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "runtime/user/cpu.h"

bool cpu_is_address_relocation(u32 type)
{
	return type == R_X86_64_RELATIVE || type == R_X86_64_64 || type == R_X86_64_GLOB_DAT ||
	       type == R_X86_64_JUMP_SLOT;
}
