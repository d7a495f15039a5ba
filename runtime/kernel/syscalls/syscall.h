/* SPDX-License-Identifier: GPL-2.0 */
/* The system call that a handler is looking at. */
#ifndef SONDE_KERNEL_SYSCALLS_SYSCALL_H
#define SONDE_KERNEL_SYSCALLS_SYSCALL_H

#include <linux/percpu.h>

#include "runtime/kernel/cpu/syscall.h"

/* NULL but while the handlers of SONDE_SOURCE_SYSCALL run. */
DECLARE_PER_CPU(const struct syscall_hit *, syscall_hits);

#endif
