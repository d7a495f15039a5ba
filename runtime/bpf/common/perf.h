/* SPDX-License-Identifier: GPL-2.0 */
/* Sites that sample a perf event, count one, or watch memory with one. */
#ifndef SONDE_BPF_COMMON_PERF_H
#define SONDE_BPF_COMMON_PERF_H

#include "runtime/bpf/common/group.h"
#include "runtime/bpf/common/modules.h"
#include "runtime/core/calls/slot_table.h"
#include "runtime/core/events/event.h"
#include "runtime/core/base.h"

/* An event on one processor. */
struct local_event {
	u64 address; /* of the kernel's struct perf_event, while its overflows are followed */
	u64 stamp;   /* of the last overflow that was seen, or counted as skipped */
	u64 n_seen;
	u64 count_at_switch;
	bool is_of_other_kind; /* of core than the one that the event is confined to */
} __attribute__((__aligned__(CACHE_LINE)));

struct perf_site {
	struct sonde_event event;
	const struct process_filter *filter; /* NULL unless it is scoped */
	struct local_event *on;		     /* for each processor; NULL unless it is open */
};

/* Whether its samples come from interrupts, as opposed to the kernel's own code. */
static inline bool is_interrupting(const struct sonde_event *event)
{
	return event->of_cpu || sonde_event_is_clock(event->type, event->config);
}

struct processor_switches {
	u64 count;
} __attribute__((__aligned__(CACHE_LINE)));

/* What each thread has counted, up to its last switch. */
struct thread_counts {
	struct slot_table threads;
	u64 totals[]; /* for each slot, one of each counter */
};

struct watchpoint {
	const struct sonde_site *site;
	struct local_event *on;
	const struct module_watch *watch; /* NULL in the kernel itself */
	struct process_filter filter;	  /* of the process whose memory it is in, if any */
	u64 load;			  /* of the module that it is set in, from 1; or 0 */
};

/* The memory of a module that is gone may be another's by now. */
static inline bool watchpoint_is_valid(const struct watchpoint *watchpoint)
{
	const struct module_watch *watch = watchpoint->watch;

	return !watch || (load_acquire(&watch->module) &&
			  load_acquire(&watch->n_loads) == load_acquire(&watchpoint->load));
}

#endif
