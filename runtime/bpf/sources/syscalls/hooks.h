/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources of system calls and of processes share. */
#ifndef SONDE_BPF_SOURCES_SYSCALLS_HOOKS_H
#define SONDE_BPF_SOURCES_SYSCALLS_HOOKS_H

#include "runtime/bpf/common/syscalls.h"
#include "runtime/bpf/sources/hook.h"

/* Has room for the threads that there are, and for many more. It has no slots yet. */
struct task_table task_table_plan(u64 data_size);
int task_table_create(struct task_table *table);

static inline u64 task_table_need(const struct task_table *table)
{
	return table->n_slots * table->slot_size + CACHE_LINE;
}

/* Zeroed. Returns NULL after a failure. */
void *hook_alloc(u64 size);
void hooks_prepare(void);

#endif
