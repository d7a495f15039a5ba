/* SPDX-License-Identifier: GPL-2.0 */
/*
 * To probe a return, the kernel replaces the return address, at which the unwinder of an exception
 * would give up and end the program. So the addresses are put back for as long as it is at work.
 */
#ifndef SONDE_KERNEL_USER_UNWIND_H
#define SONDE_KERNEL_USER_UNWIND_H

#include <linux/types.h>

/* From a uprobe on the first instruction of a function, with the stack pointer there. */
void user_unwind_begin(unsigned long sp);
void user_unwind_end(unsigned long sp);

/* Gives the calls that are under way a moment to throw, if the program is one that does. */
void user_unwind_wait(void);

#endif
