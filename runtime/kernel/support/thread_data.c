// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "runtime/kernel/support/thread_data.h"

static DEFINE_RAW_SPINLOCK(tables_lock);

int thread_table_init(struct thread_table *table, size_t size, bool for_each_thread)
{
	return prealloc_init(&table->prealloc, size, for_each_thread);
}

void thread_table_deinit(struct thread_table *table)
{
	struct hlist_node *next;
	struct thread_data *data;
	size_t bucket;

	thread_table_each(table, bucket, next, data)
		thread_data_destroy(data);
	prealloc_deinit(&table->prealloc);
}

void *thread_data_find(struct thread_table *table, const void *owner)
{
	struct thread_data *data;

	rcu_read_lock_sched();
	hash_for_each_possible_rcu_notrace(table->buckets, data, node, (unsigned long)owner)
		if (data->owner == owner)
			break;
	rcu_read_unlock_sched();
	return data;
}

void *thread_data_create(struct thread_table *table, gfp_t flags)
{
	return prealloc_take(&table->prealloc, flags);
}

void thread_data_add(struct thread_table *table, struct thread_data *data, const void *owner)
{
	data->owner = owner;
	raw_spin_lock(&tables_lock);
	hash_add_rcu(table->buckets, &data->node, (unsigned long)owner);
	raw_spin_unlock(&tables_lock);
}

void thread_data_destroy(struct thread_data *data)
{
	raw_spin_lock(&tables_lock);
	hash_del_rcu(&data->node);
	raw_spin_unlock(&tables_lock);
	kfree_rcu(data, rcu);
}
