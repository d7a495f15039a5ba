/* SPDX-License-Identifier: GPL-2.0 */
/* An event source arms the sites of one enum sonde_source, and has a row in source.c. */
#ifndef SONDE_KERNEL_SOURCES_SOURCE_H
#define SONDE_KERNEL_SOURCES_SOURCE_H

#include <linux/types.h>
#include <linux/workqueue.h>

#include "runtime/core/core.h"

/* The errno with which arm() fails if core has reported why. */
#define SOURCE_REPORTED ECANCELED

struct event_source {
	enum sonde_source id;
	/*
	 * Gets its sites in row order, at least one, and may reorder them; they stay until disarm()
	 * returns. Returns 0, or a negative errno after source_fail() if it knows more.
	 */
	int (*arm)(const struct sonde_site **sites, u32 count);
	/* If not NULL, is called once hits are let through. */
	void (*start)(void);
	/* Undoes as much as arm() did, waits for hits in progress, and counts what was missed. */
	void (*disarm)(void);
};

extern const struct event_source counter_source;
extern const struct event_source kernel_code_source;
extern const struct event_source netfilter_source;
extern const struct event_source perf_source;
extern const struct event_source procfs_source;
extern const struct event_source process_source;
extern const struct event_source syscall_source;
extern const struct event_source timer_source;
extern const struct event_source tracepoint_source;
extern const struct event_source uprobe_source;
extern const struct event_source waiting_source;
extern const struct event_source watchpoint_source;

extern struct sonde_run *armed_run;

static inline const char *site_text(sonde_text text)
{
	return sonde_run_text(armed_run, text);
}

/* Ends the run with an error, from any thread that may sleep. Only the first one is reported. */
__printf(2, 3) void source_fail(const struct sonde_site *site, const char *format, ...);

/* Runs a function in a kernel thread, which cannot be killed and has no memory of its own. */
void source_call_in_worker(work_func_t function);

#endif
