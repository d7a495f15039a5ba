// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "machine/cpu/x86_64/parts.h"

#define MULTIARCH_FOLDER "/usr/lib/x86_64-linux-gnu"

static const char *const library_folders[] = {
	"/lib/x86_64-linux-gnu", MULTIARCH_FOLDER, "/lib64", "/usr/lib64", "/lib", "/usr/lib", NULL,
};

static bool is_call_relocation(uint32_t type)
{
	return type == R_X86_64_PLT32;
}

const struct cpu x86_64_cpu = {
	.id = CPU_ID_x86_64,
	.name = "x86_64",
	.title = "x86-64",
	.pointer_size = 8,
	.elf_machine = EM_X86_64,
	.narrow_elf_machine = EM_386,
	.debian_name = "amd64",
	.multiarch_folder = MULTIARCH_FOLDER,
	.library_folders = library_folders,
	.no_vectors_flag = "-mgeneral-regs-only",
	.is_call_relocation = is_call_relocation,
	.kernel = &x86_64_kernel,
	.guest = &x86_64_guest,
};
