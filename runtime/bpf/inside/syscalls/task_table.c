// SPDX-License-Identifier: GPL-2.0
/* For the keys whose first slot was taken. */
#include "runtime/bpf/inside/syscalls/task_table.h"

#define MAX_ATTEMPTS 64

OUT_OF_LINE struct task_slot *task_slot_search(const struct task_table *table, u64 key)
{
	for (u32 i = 0; i < MAX_ATTEMPTS; i++)
		if (load_relaxed(&task_slot_at(table, key, i)->key) == key)
			return task_slot_at(table, key, i);
	return NULL;
}

OUT_OF_LINE struct task_slot *task_slot_displace(const struct task_table *table, u64 key)
{
	struct task_slot *home = task_slot_at(table, key, 0), *slot = task_slot_find(table, key);

	if (slot)
		return slot;
	for (u32 i = 0; !slot && i < MAX_ATTEMPTS; i++)
		if (task_slot_try(task_slot_at(table, key, i), key))
			slot = task_slot_at(table, key, i);
	if (slot && slot != home)
		__atomic_fetch_add(&home->n_displaced, 1, __ATOMIC_RELAXED);
	return slot;
}
