/* SPDX-License-Identifier: GPL-2.0 */
/* How programs make system calls on a CPU. */
#ifndef SONDE_KERNEL_CPU_SYSCALL_H
#define SONDE_KERNEL_CPU_SYSCALL_H

#include "port_syscall.h"

/* Whether the current task's call has the numbers and the types of 32-bit programs. */
static __always_inline bool cpu_syscall_is_compat(void);

/* The number of the call that is about to return. */
static __always_inline long cpu_finished_syscall(const struct pt_regs *regs, bool compat);

/* Where an argument is, among those of the row's registers. */
static inline unsigned long *cpu_syscall_slot(struct pt_regs *regs, enum sonde_syscall row,
					      bool compat, unsigned int slot);

#endif
