/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sampling. The kernel leaves each sample in a ring, with the thread's registers and the top of its
 * stack, and the handler runs in the tracer a moment later. The thread never stops for it.
 */
#ifndef SONDE_USER_TRACER_SAMPLERS_H
#define SONDE_USER_TRACER_SAMPLERS_H

#include <linux/perf_event.h>

#include "runtime/user/inside/sample.h"
#include "runtime/user/tracer/tracer.h"

/* samplers.c. The first covers all tasks that there are, and those that they will start. */
int samplers_start(struct failure *why);
/* Must come before any change to what a task is or has mapped. */
void samplers_drain(void);
void samplers_task_ended(const struct task *task);
void samplers_stop(void);
/* How long the tracer may leave samplers_serve() waiting, or 0 for as long as it likes. */
u64 samplers_patience_ns(void);
void samplers_serve(void);

/*
 * samples.c: asks for what the script needs of a sample, and acts on a record that comes of
 * that.
 */
void samples_request(const struct sonde_event *event, struct perf_event_attr *attr);
void samples_take(const struct sonde_event *event, const struct perf_event_header *record);
/* Where in a record its time is. */
u32 samples_time_offset(const struct perf_event_header *record);

/* ticks.c: clock samples where perf events are forbidden. */
u64 ticks_period_ns(void);
void ticks_interrupt(void);
/* For a task that has stopped. */
void ticks_take(struct task *task);

/* regions.c: the names of a process's mappings, which outlast the mappings. */
void regions_add(const struct task *task, u64 start, u64 size, const char *path);
const char *regions_name(const struct task *task, u64 address, u64 sp);

/* kernel_names.c */
extern const struct sonde_locator kernel_names;

#endif
