/* SPDX-License-Identifier: GPL-2.0 */
/* A table of structs that each start with a thread_entry. All zeroes is an empty one. */
#ifndef SONDE_USER_TRACER_SAMPLING_BY_THREAD_H
#define SONDE_USER_TRACER_SAMPLING_BY_THREAD_H

#include "runtime/user/tracer/tracer.h"

#define BY_THREAD_BUCKETS 1024

struct thread_entry {
	struct thread_entry *next;
	pid_t pid, tid;
};

struct by_thread {
	struct thread_entry *buckets[BY_THREAD_BUCKETS];
};

static inline struct thread_entry **by_thread_link(struct by_thread *table, pid_t tid)
{
	struct thread_entry **link = &table->buckets[(u32)tid % BY_THREAD_BUCKETS];

	while (*link && (*link)->tid != tid)
		link = &(*link)->next;
	return link;
}

static inline void *by_thread_find(struct by_thread *table, pid_t tid)
{
	return *by_thread_link(table, tid);
}

/* One that is not there yet starts as size bytes of zeroes. */
static inline void *by_thread_get(struct by_thread *table, pid_t pid, pid_t tid, size_t size)
{
	struct thread_entry **link = by_thread_link(table, tid);

	*link = *link ?: xzalloc(size);
	(*link)->pid = pid;
	(*link)->tid = tid;
	return *link;
}

static inline void by_thread_remove(struct by_thread *table, pid_t tid)
{
	struct thread_entry **link = by_thread_link(table, tid), *entry = *link;

	if (entry)
		*link = entry->next;
	free(entry);
}

/* For a loop that changes the table. */
static inline struct ids by_thread_list(const struct by_thread *table, struct arena *arena)
{
	struct ids tids = {};

	for (u32 i = 0; i < BY_THREAD_BUCKETS; i++)
		for (const struct thread_entry *entry = table->buckets[i]; entry;
		     entry = entry->next)
			vec_push(arena, &tids, entry->tid);
	return tids;
}

#endif
