/* SPDX-License-Identifier: GPL-2.0 */
/* What arms the sites of a source, or serves the primitives of a subject. */
#ifndef SONDE_BPF_SOURCES_SOURCE_H
#define SONDE_BPF_SOURCES_SOURCE_H

#include <linux/perf_event.h>

#include "runtime/bpf/common/group.h"
#include "runtime/bpf/runtime.h"

/* The id of one that has no sites, and takes part in every run. */
#define NO_SOURCE SONDE_N_SOURCES

struct site_list {
	VEC_FIELDS(const struct sonde_site *);
};

/*
 * One that has an id takes part if the run has such sites. Each operation may be NULL. Those that
 * return -1 have called source_fail().
 */
struct event_source {
	enum sonde_source id;
	/* The bytes of the heap that it will take, besides its groups. bpf_run is not there yet. */
	u64 (*need)(const struct sonde_run *run, struct site_list sites);
	/* Allocates, and defines its settings. All do this before any loads a program that reads
	 * them. */
	int (*prepare)(struct site_list sites);
	int (*arm)(void);
	/* The begin handlers have run, and hits are let through. */
	void (*start)(void);
	/* In the run's thread, while it is live. Returns when it wants the next turn, or U64_MAX.
	 */
	u64 (*poll)(void);
	/* In the relay's thread, from prepare() on. Returns 0, a negative errno, or 1 for not mine.
	 */
	int (*obey)(const struct sonde_header *message);
	/* No handler starts any more, and the attachments are still there. Follows a failure too.
	 */
	void (*disarm)(void);
};

/* Ends the run, for any thread. Only the first failure is reported. site may be NULL. */
int source_fail(const struct sonde_site *site, const char *format, ...) __printf(2, 3);
int source_fail_with(const struct sonde_site *site, const struct failure *why);
/* The caller frees it. */
char *failure_as_message(const struct failure *why);
/* Has a link or a perf event closed when the run is disarmed. */
void keep_attachment(int fd);
/* Opens a probe's event on one processor: its program runs on all. Returns -1 with errno set. */
int probe_event_open(const struct perf_event_attr *event);

/* For host.c. */
u64 sources_need(const struct sonde_run *run);
u64 sources_poll(void);
int sources_obey(const struct sonde_header *message);

/* waiting.c: whether the waiting threads get a last visit, after which the run stops by itself. */
bool waiting_finish(void);

/* closers.c: the same as keep_attachment(), for one that takes long to close and can stay a while.
 */
void keep_slow_attachment(int fd);
void closers_start(void);
void closers_finish(void);

/* scope.c: for the prepare() of each source that needs the scope. */
int scope_prepare(void);
/* Returns NULL after a failure. An optional site whose process or program is gone is for nobody. */
const struct process_filter *process_filter_create(const struct sonde_site *site);

static inline bool site_has_filter(const struct sonde_site *site)
{
	return site->param[SONDE_PARAM_PID] || site->symbol;
}

/* group.c */
struct site_groups {
	struct site_group *v; /* in the heap, in the order of their first rows */
	u32 n, n_refused;
};

/* With returns_apart, a group has either only return sites or none. */
int groups_create(struct site_groups *groups, struct site_list sites, bool returns_apart);
/* Promises that neither they nor their members change any more, but for is_refused. */
void groups_fix(const struct site_groups *groups);
void handlers_add_group(bool *handlers, const struct site_group *group);
/* Notes that a group cannot be armed. Returns 0 if the run can go on without it. */
int group_refuse(struct site_groups *groups, struct site_group *group, const char *format, ...)
	__printf(3, 4);

extern const struct event_source scope_service, threads_service, anchor_source, stacks_service,
	counter_source, uprobe_source, process_source, kernel_code_source, tracepoint_source,
	watchpoint_source, syscall_source, perf_source, netfilter_source, xdp_source, lsm_source,
	procfs_source, waiting_source, timer_source;

#endif
