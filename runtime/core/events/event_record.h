/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Only the kernel's own code knows how an event's fields come from a tracepoint's arguments, and it
 * runs for perf events alone. So a tracepoint gets such an event, and after that our usual probe.
 * The kernel calls the two in that order. The first leaves a copy of the record, and the second
 * takes it and runs the handlers, which then have both fields and arguments.
 */
#ifndef SONDE_CORE_EVENTS_EVENT_RECORD_H
#define SONDE_CORE_EVENTS_EVENT_RECORD_H

#include "runtime/core/core.h"

/* The most that the kernel gives a perf event. */
#define MAX_EVENT_RECORD 8192
/* A CPU has a copy each for tasks, softirqs, hardirqs and NMIs. */
#define EVENT_RECORD_LEVELS 4

struct event_record {
	const void *probe; /* that it waits for, or NULL */
	u64 task;
	u32 is_taken;
	u32 size;
	char data[MAX_EVENT_RECORD];
};

/* The data has been copied, with preemption off, and while the record was not taken. */
static inline void event_record_leave(struct event_record *record, const void *probe, u64 task,
				      u32 size)
{
	record->probe = probe;
	record->task = task;
	record->size = size;
}

static inline void event_record_release(struct event_record *record)
{
	__atomic_store_n(&record->is_taken, false, __ATOMIC_RELEASE);
}

/* Returns false if the kernel has left it out, or another hit has come in between. */
static inline bool event_record_take(struct event_record *record, const void *probe, u64 task)
{
	u32 untaken = false;

	if (!__atomic_compare_exchange_n(&record->is_taken, &untaken, true, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return false;
	if (record->probe != probe || record->task != task) {
		event_record_release(record);
		return false;
	}
	record->probe = NULL;
	return true;
}

/* Gives a CPU's next handlers a record, or NULL. Returns the one that it had. */
const struct event_record *sonde_cpu_swap_record(struct sonde_cpu *cpu,
						 const struct event_record *record);

/* Some bytes of the record of this hit. Fails the handler, with NULL, if there are no such. */
const char *sonde_event_bytes(struct sonde_ctx *c, s64 offset, s64 size);

#endif
