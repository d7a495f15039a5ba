/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the unwinder needs of a CPU. Its port_unwind.h defines these, by DWARF's numbers:
 *
 * UNWIND_FP, UNWIND_SP	the frame pointer and the stack pointer
 * UNWIND_PC		the program counter, which is also the column of the return address
 * UNWIND_N_REGISTERS	how many registers the unwinder follows, from 0
 * UNWIND_ELF_MACHINE	e_machine of the files whose rules it can read
 */
#ifndef SONDE_CORE_CPU_UNWIND_H
#define SONDE_CORE_CPU_UNWIND_H

#include "port_unwind.h"

#endif
