// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/support/prealloc.h"

/* Lasts until the worker gets a CPU, while all CPUs do nothing but start threads. */
#define SPARE_ITEMS (256 + 16 * num_online_cpus())

static int fill(struct prealloc *prealloc, u32 wanted)
{
	while (READ_ONCE(prealloc->count) < wanted) {
		struct llist_node *item = kzalloc(prealloc->size, GFP_KERNEL | __GFP_NOWARN);

		if (!item)
			return -ENOMEM;
		raw_spin_lock(&prealloc->lock);
		__llist_add(item, &prealloc->items);
		WRITE_ONCE(prealloc->count, prealloc->count + 1);
		raw_spin_unlock(&prealloc->lock);
	}
	return 0;
}

static void refill(struct work_struct *work)
{
	fill(container_of(work, struct prealloc, refill), SPARE_ITEMS);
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

int prealloc_init(struct prealloc *prealloc, size_t size, bool for_each_thread)
{
	*prealloc = (struct prealloc){ .size = size };
	raw_spin_lock_init(&prealloc->lock);
	INIT_WORK(&prealloc->refill, refill);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return 0;
	return fill(prealloc, SPARE_ITEMS + (for_each_thread ? count_threads() : 0));
}

void prealloc_deinit(struct prealloc *prealloc)
{
	struct llist_node *item, *next;

	if (!prealloc->size)
		return;
	cancel_work_sync(&prealloc->refill);
	llist_for_each_safe(item, next, llist_del_all(&prealloc->items)) kfree(item);
}

void *prealloc_take(struct prealloc *prealloc, gfp_t flags)
{
	struct llist_node *item;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible())
		return kzalloc(prealloc->size, flags | __GFP_NOWARN);
	raw_spin_lock(&prealloc->lock);
	item = llist_del_first(&prealloc->items);
	if (item) {
		item->next = NULL;
		WRITE_ONCE(prealloc->count, prealloc->count - 1);
	}
	raw_spin_unlock(&prealloc->lock);
	if (READ_ONCE(prealloc->count) < SPARE_ITEMS)
		queue_work(system_dfl_wq, &prealloc->refill);
	return item;
}
