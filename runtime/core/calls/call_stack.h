/* SPDX-License-Identifier: GPL-2.0 */
/* A shadow call stack for each thread or goroutine, of the calls that a script has announced. */
#ifndef SONDE_CORE_CALLS_CALL_STACK_H
#define SONDE_CORE_CALLS_CALL_STACK_H

#include "runtime/core/core.h"

/* Time that a thread has spent off the CPU, and that no call has been charged with yet. */
struct sonde_off_cpu {
	u64 blocked, preempted;
	u64 excused;  /* what finding that out has taken, which is nobody's time */
	u64 marks[2]; /* the host's own; they start as 0 */
};

/* May be NULL unless the thread is in a call. For the thread itself, or its scheduler. */
struct sonde_off_cpu *sonde_calls_off_cpu(struct sonde_run *run, u64 thread);
/* Keeps the unfinished calls of a dead thread for the end, and lets another have its key. */
void sonde_calls_thread_died(struct sonde_run *run, u64 thread, u64 now);
/* An exception has been caught at sp in the current thread, so the calls below that are over. */
void sonde_calls_unwound(struct sonde_run *run, u64 thread, u64 sp);
/* Whether a site with SONDE_SITE_NESTED is for what the current thread does now. */
bool sonde_calls_admit_nested(struct sonde_run *run, u64 thread);
/*
 * The hit has been waiting since some time, which is thus no wait of the call around it. Returns
 * how long that was, and leaves its start as that of the latest wait.
 */
u64 sonde_calls_excuse(struct sonde_ctx *c, u64 since);

/* Each runtime has these. */

/* The key of the thread that a hit is about, which is not 0. */
u64 host_thread(struct sonde_ctx *c);
/* 0 in a thread, and more in each kind of interrupt that can come on top of it. */
u32 host_interrupt_level(void);
/* Brings a thread's off-CPU time up to now. In an end handler it may be any thread. */
void host_update_off_cpu(u64 thread, u64 now, struct sonde_off_cpu *off_cpu);

#endif
