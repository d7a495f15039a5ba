/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory of one size, for hooks and kprobes. These run with preemption off, where a real-time
 * kernel forbids even GFP_ATOMIC. There they draw on a stock that a worker keeps up.
 */
#ifndef SONDE_KERNEL_STOCK_H
#define SONDE_KERNEL_STOCK_H

#include <linux/llist.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

struct stock {
	size_t size;
	raw_spinlock_t lock;
	struct llist_head items;
	u32 count;
	struct work_struct refill;
};

/* With for_each_thread, every thread that exists now may come for an item at once. */
int stock_init(struct stock *stock, size_t size, bool for_each_thread);
/* May follow a failure, or no stock_init() at all. */
void stock_deinit(struct stock *stock);

/* Returns zeroed memory for kfree() or kfree_rcu(), or NULL. Not from an interrupt. */
void *stock_take(struct stock *stock, gfp_t flags);

#endif
