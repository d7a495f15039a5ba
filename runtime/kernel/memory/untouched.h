/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program often passes a pointer into a page that it has never touched, which a handler cannot
 * fault in. Where the page is part of a file, a handler can look in the page cache. A uprobe can
 * also sleep once its handler is over, and so can bring the page in and run the handler again.
 */
#ifndef SONDE_KERNEL_MEMORY_UNTOUCHED_H
#define SONDE_KERNEL_MEMORY_UNTOUCHED_H

#include <linux/percpu.h>

#include "runtime/core/core.h"

/* Copies from within one page. Succeeds only for a system call or a uprobe, and never waits. */
bool untouched_read(void *to, unsigned long from, size_t size);

/* After a read has failed: withdraws the hit, if it can be run again with that page in place. */
void untouched_ask(struct sonde_ctx *c, unsigned long address, size_t size);

DECLARE_PER_CPU(unsigned long, untouched_wanted);

/* Interrupts must be off since the hit. */
static __always_inline bool untouched_is_wanted(void)
{
	return unlikely(__this_cpu_read(untouched_wanted));
}

/* Lets interrupts in while it sleeps. Returns what sonde_hit_entry() would. */
bool untouched_hit_again(struct sonde_hit hit, bool at_entry);

#endif
