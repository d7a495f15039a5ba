/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_MACHINE_CPU_X86_64_PARTS_H
#define SONDE_MACHINE_CPU_X86_64_PARTS_H

#include "machine/cpu/cpu.h"

extern const struct cpu_kernel x86_64_kernel;
extern const struct cpu_guest x86_64_guest;

#endif
