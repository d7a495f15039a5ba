/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function whose loop starts at its first instruction hits a probe there on each pass. Guards at
 * the jumps that lead back leave a note, by which the next hit is known to be no call.
 */
#ifndef SONDE_KERNEL_SOURCES_KPROBES_LOOPS_H
#define SONDE_KERNEL_SOURCES_KPROBES_LOOPS_H

#include "runtime/kernel/sources/kprobes/group.h"

/* For a group that has loops, before it is armed. loops_deinit() follows once for all. */
int loops_init(void);
void loops_deinit(void);

/*
 * For each hit of such a group. Returns true if it is a pass through the loop, after running the
 * sites that are not for calls alone.
 */
bool loops_take_pass(const struct site_group *group, struct pt_regs *regs);

#endif
