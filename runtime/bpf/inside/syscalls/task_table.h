/* SPDX-License-Identifier: GPL-2.0 */
/* Only one hit at a time may use a key. */
#ifndef SONDE_BPF_INSIDE_SYSCALLS_TASK_TABLE_H
#define SONDE_BPF_INSIDE_SYSCALLS_TASK_TABLE_H

#include "runtime/bpf/common/task_table.h"
#include "runtime/core/base.h"

static ALWAYS_INLINE struct task_slot *task_slot_at(const struct task_table *table, u64 key,
						    u32 attempt)
{
	u64 hash = attempt ? scramble(key * GOLDEN_RATIO + attempt) : key * GOLDEN_RATIO >> 40;

	return (struct task_slot *)(table->slots +
				    (hash & (table->n_slots - 1)) * table->slot_size);
}

struct task_slot *task_slot_search(const struct task_table *table, u64 key);
struct task_slot *task_slot_displace(const struct task_table *table, u64 key);

static ALWAYS_INLINE struct task_slot *task_slot_find(const struct task_table *table, u64 key)
{
	struct task_slot *home = task_slot_at(table, key, 0);

	if (likely(load_relaxed(&home->key) == key))
		return home;
	return load_relaxed(&home->n_displaced) ? task_slot_search(table, key) : NULL;
}

static ALWAYS_INLINE bool task_slot_try(struct task_slot *slot, u64 key)
{
	u64 vacant = 0;

	return __atomic_compare_exchange_n(&slot->key, &vacant, key, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

/* Finds the key's slot, or makes one with stale contents. Returns NULL if there is no room. */
static ALWAYS_INLINE struct task_slot *task_slot_claim(const struct task_table *table, u64 key)
{
	struct task_slot *home = task_slot_at(table, key, 0);

	if (likely(!load_relaxed(&home->n_displaced) && task_slot_try(home, key)))
		return home;
	return task_slot_displace(table, key);
}

static ALWAYS_INLINE void task_slot_release(const struct task_table *table, struct task_slot *slot,
					    u64 key)
{
	struct task_slot *home = task_slot_at(table, key, 0);

	store_release(&slot->key, 0);
	if (unlikely(slot != home))
		__atomic_fetch_sub(&home->n_displaced, 1, __ATOMIC_RELAXED);
}

#endif
