// SPDX-License-Identifier: GPL-2.0
#include "machine/cpu/cpu.h"

#include <elf.h>

#define CPU(name) extern const struct cpu name##_cpu;
#include "machine/cpu/cpus.def"
#undef CPU

const struct cpu *const known_cpus[N_CPU_IDS] = {
#define CPU(name) &name##_cpu,
#include "machine/cpu/cpus.def"
#undef CPU
};

const struct cpu *cpu_of_elf(uint16_t machine, uint8_t class)
{
	for (size_t i = 0; i < N_CPU_IDS && machine != EM_NONE; i++) {
		const struct cpu *cpu = known_cpus[i];

		if (machine == (class == ELFCLASS64 ? cpu->elf_machine : cpu->narrow_elf_machine))
			return cpu;
	}
	return NULL;
}

const struct cpu *cpu_native(void)
{
	extern const Elf64_Ehdr own_header __asm__("__ehdr_start");

	return cpu_of_elf(own_header.e_machine, own_header.e_ident[EI_CLASS]);
}

struct bytes boot_image_payload(struct bytes image)
{
	struct bytes payload = {};

	for (size_t i = 0; i < N_CPU_IDS && !payload.size; i++)
		payload = known_cpus[i]->kernel->boot_payload(image);
	return payload;
}
