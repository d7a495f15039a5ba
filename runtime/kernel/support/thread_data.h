/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that belongs to one thread or process, and is found by the kernel's structure for that. */
#ifndef SONDE_KERNEL_SUPPORT_THREAD_DATA_H
#define SONDE_KERNEL_SUPPORT_THREAD_DATA_H

#include <linux/hashtable.h>

#include "runtime/kernel/support/prealloc.h"

/* Starts what a table holds. Only its owner uses or destroys it, once that runs. */
struct thread_data {
	struct hlist_node node;
	const void *owner;
	struct rcu_head rcu;
};

struct thread_table {
	DECLARE_HASHTABLE(buckets, 10);
	struct prealloc prealloc;
};

#define thread_table_each(table, bucket, next, data) \
	hash_for_each_safe((table)->buckets, bucket, next, data, node)

/* The table must be all zeroes. Its data will have size bytes; for the flag see prealloc_init(). */
int thread_table_init(struct thread_table *table, size_t size, bool for_each_thread);
/* Destroys all data. May follow a failure, or no thread_table_init() at all. */
void thread_table_deinit(struct thread_table *table);

/* These work in a hook, but not in an interrupt. New data is zero, and is found once it is added.
 */
void *thread_data_find(struct thread_table *table, const void *owner);
void *thread_data_create(struct thread_table *table, gfp_t flags);
void thread_data_add(struct thread_table *table, struct thread_data *data, const void *owner);
void thread_data_destroy(struct thread_data *data);

#endif
