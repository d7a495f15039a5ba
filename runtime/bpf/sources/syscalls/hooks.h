/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources of system calls and of processes share. */
#ifndef SONDE_BPF_SOURCES_SYSCALLS_HOOKS_H
#define SONDE_BPF_SOURCES_SYSCALLS_HOOKS_H

#include "runtime/bpf/common/syscalls.h"
#include "runtime/bpf/sources/source.h"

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

struct hook {
	const char *tracepoint;
	u32 n_words;
	const char *function;
	const void *key;
	const bool *handlers;
};

/* Returns its program, or -1 after a failure. */
int hook_load(const struct hook *hook);
int hook_attach(const struct hook *hook);

#endif
