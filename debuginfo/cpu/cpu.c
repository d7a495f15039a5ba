// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/cpu/abi.h"
#include "debuginfo/cpu/code.h"

#define CPU(name)                               \
	extern const struct cpu_abi name##_abi; \
	extern const struct cpu_code name##_code;
#include "machine/cpu/cpus.def"
#undef CPU

static const struct {
	const struct cpu_abi *abi;
	const struct cpu_code *code;
} parts[N_CPU_IDS] = {
#define CPU(name) { &name##_abi, &name##_code },
#include "machine/cpu/cpus.def"
#undef CPU
};

const struct cpu_abi *cpu_abi(const struct cpu *cpu)
{
	return parts[cpu->id].abi;
}

const struct cpu_code *cpu_code(const struct cpu *cpu)
{
	return parts[cpu->id].code;
}
