/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The registers of the code that a PMU's interrupt stopped. The handler of a precise event is not
 * given them: it gets a copy with the address of the sampled instruction, which ran a little
 * earlier.
 */
#ifndef SONDE_KERNEL_SOURCES_PERF_INTERRUPTED_H
#define SONDE_KERNEL_SOURCES_PERF_INTERRUPTED_H

#include <linux/ptrace.h>

/* Either may be called again. The first returns 0 or a negative errno. */
int interrupted_watch(void);
void interrupted_unwatch(void);

/* For an overflow handler, with the registers that it got. Returns NULL if they are not known. */
struct pt_regs *interrupted_registers(const struct pt_regs *sampled);
/*
 * Whether these registers are of a thread on its way into or out of the kernel. The user-mode
 * registers on its stack may then be those of an earlier entry.
 */
bool interrupted_in_transit(struct pt_regs *regs);

#endif
