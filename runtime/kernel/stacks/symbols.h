/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the kernel's addresses. */
#ifndef SONDE_KERNEL_STACKS_SYMBOLS_H
#define SONDE_KERNEL_STACKS_SYMBOLS_H

#include "runtime/core/stacks/stack.h"

/* As sonde_locator.locate. */
void symbols_locate(struct sonde_ctx *c, u64 address, u32 layer, struct sonde_spot *spot);

/*
 * Samples meet the same callers again and again, and a lookup takes thousands of instructions.
 * Between these two, the handlers of perf sites remember the answers, if there is memory for that.
 */
void symbols_remember(void);
void symbols_forget(void);

#endif
