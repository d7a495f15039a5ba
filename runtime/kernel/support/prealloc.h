/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory of one size, for hooks and kprobes. These run with preemption off, where a real-time
 * kernel forbids even GFP_ATOMIC. There they take items that a worker has allocated ahead.
 */
#ifndef SONDE_KERNEL_SUPPORT_PREALLOC_H
#define SONDE_KERNEL_SUPPORT_PREALLOC_H

#include <linux/llist.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

struct prealloc {
	size_t size;
	raw_spinlock_t lock;
	struct llist_head items;
	u32 count;
	struct work_struct refill;
};

/* With for_each_thread, every thread that exists now may come for an item at once. */
int prealloc_init(struct prealloc *prealloc, size_t size, bool for_each_thread);
/* May follow a failure, or no prealloc_init() at all. */
void prealloc_deinit(struct prealloc *prealloc);

/* Returns zeroed memory for kfree() or kfree_rcu(), or NULL. Not from an interrupt. */
void *prealloc_take(struct prealloc *prealloc, gfp_t flags);

#endif
