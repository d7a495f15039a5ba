/* SPDX-License-Identifier: GPL-2.0 */
/*
 * At a leap, the kernel replaces the return address, at which the unwinder of an exception
 * would give up and end the program. So the addresses are put back for as long as it is at work.
 */
#ifndef SONDE_KERNEL_SOURCES_UPROBES_USER_UNWIND_H
#define SONDE_KERNEL_SOURCES_UPROBES_USER_UNWIND_H

#include <linux/fs.h>

/* From a uprobe on the first instruction of a function, with the stack pointer there. */
u32 user_unwind_begin(unsigned long sp); /* returns how many it has put back */
void user_unwind_end(unsigned long sp);

/*
 * As a call starts, the kernel forgets those below it, and would kill the program if one returned
 * after all. That happens if this one is on a signal's stack. Returns how many are known to be
 * alive.
 */
u32 user_unwind_below(unsigned long sp);

/*
 * Puts back for good the addresses in calls that are under way, as nothing will guard them after
 * the run. From a kernel thread, once no more are being replaced.
 */
void user_unwind_release(bool (*was_probed)(const struct inode *inode, loff_t offset));

#endif
