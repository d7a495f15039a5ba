// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "runtime/kernel/thread_data.h"

static DEFINE_RAW_SPINLOCK(tables_lock);

void *thread_data_find(struct thread_table *table, const struct task_struct *task)
{
	struct thread_data *data;

	rcu_read_lock_sched();
	hash_for_each_possible_rcu_notrace(table->buckets, data, node, (unsigned long)task)
		if (data->task == task)
			break;
	rcu_read_unlock_sched();
	return data;
}

void *thread_data_create(struct thread_table *table, const struct task_struct *task, size_t size,
			 gfp_t flags)
{
	struct thread_data *data = kzalloc(size, flags | __GFP_NOWARN);

	if (!data)
		return NULL;
	data->task = task;
	raw_spin_lock(&tables_lock);
	hash_add_rcu(table->buckets, &data->node, (unsigned long)task);
	raw_spin_unlock(&tables_lock);
	return data;
}

void thread_data_destroy(struct thread_data *data)
{
	raw_spin_lock(&tables_lock);
	hash_del_rcu(&data->node);
	raw_spin_unlock(&tables_lock);
	kfree_rcu(data, rcu);
}
