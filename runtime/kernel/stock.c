// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "runtime/kernel/compat.h"
#include "runtime/kernel/stock.h"

/* Lasts until the worker gets a CPU, while all CPUs do nothing but start threads. */
#define SPARE_ITEMS (256 + 16 * num_online_cpus())

static int fill(struct stock *stock, u32 wanted)
{
	while (READ_ONCE(stock->count) < wanted) {
		struct llist_node *item = kzalloc(stock->size, GFP_KERNEL | __GFP_NOWARN);

		if (!item)
			return -ENOMEM;
		raw_spin_lock(&stock->lock);
		__llist_add(item, &stock->items);
		WRITE_ONCE(stock->count, stock->count + 1);
		raw_spin_unlock(&stock->lock);
	}
	return 0;
}

static void refill(struct work_struct *work)
{
	fill(container_of(work, struct stock, refill), SPARE_ITEMS);
}

static u32 count_threads(void)
{
	struct task_struct *process, *thread;
	u32 count = 0;

	rcu_read_lock();
	for_each_process_thread(process, thread)
		count += !(thread->flags & PF_KTHREAD);
	rcu_read_unlock();
	return count;
}

int stock_init(struct stock *stock, size_t size, bool for_each_thread)
{
	*stock = (struct stock){ .size = size };
	raw_spin_lock_init(&stock->lock);
	INIT_WORK(&stock->refill, refill);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return 0;
	return fill(stock, SPARE_ITEMS + (for_each_thread ? count_threads() : 0));
}

void stock_deinit(struct stock *stock)
{
	struct llist_node *item, *next;

	if (!stock->size)
		return;
	cancel_work_sync(&stock->refill);
	llist_for_each_safe(item, next, llist_del_all(&stock->items)) kfree(item);
}

void *stock_take(struct stock *stock, gfp_t flags)
{
	struct llist_node *item;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible())
		return kzalloc(stock->size, flags | __GFP_NOWARN);
	raw_spin_lock(&stock->lock);
	item = llist_del_first(&stock->items);
	if (item) {
		item->next = NULL;
		WRITE_ONCE(stock->count, stock->count - 1);
	}
	raw_spin_unlock(&stock->lock);
	if (READ_ONCE(stock->count) < SPARE_ITEMS)
		queue_work(system_dfl_wq, &stock->refill);
	return item;
}
