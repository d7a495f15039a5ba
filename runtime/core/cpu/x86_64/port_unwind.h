/* SPDX-License-Identifier: GPL-2.0 */
/* The registers that the unwinder follows, by their numbers in DWARF. */
#ifndef SONDE_CORE_CPU_X86_64_PORT_UNWIND_H
#define SONDE_CORE_CPU_X86_64_PORT_UNWIND_H

#define UNWIND_FP 6
#define UNWIND_SP 7
#define UNWIND_PC 16 /* also the column of the return address */
#define UNWIND_N_REGISTERS 17
#define UNWIND_CALLEE_SAVED 0xf048 /* a bit for each */

#define UNWIND_ELF_MACHINE 62

#endif
