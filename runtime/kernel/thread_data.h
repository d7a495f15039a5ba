/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that belongs to one thread, and is found by its task. */
#ifndef SONDE_KERNEL_THREAD_DATA_H
#define SONDE_KERNEL_THREAD_DATA_H

#include <linux/hashtable.h>
#include <linux/sched.h>

/* Starts what a table holds. Only its own thread uses or destroys it, once that runs. */
struct thread_data {
	struct hlist_node node;
	const struct task_struct *task;
	struct rcu_head rcu;
};

/* All zeroes is an empty one. */
struct thread_table {
	DECLARE_HASHTABLE(buckets, 10);
};

#define thread_table_each(table, bucket, next, data) \
	hash_for_each_safe((table)->buckets, bucket, next, data, node)

void *thread_data_find(struct thread_table *table, const struct task_struct *task);
/* Returns size bytes that are zero after the struct thread_data, or NULL. Not from an interrupt. */
void *thread_data_create(struct thread_table *table, const struct task_struct *task, size_t size,
			 gfp_t flags);
void thread_data_destroy(struct thread_data *data);

#endif
