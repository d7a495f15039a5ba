/* SPDX-License-Identifier: GPL-2.0 */
/* The nest of calls that each thread is in, as far as a script has told of them. */
#ifndef SONDE_CORE_NEST_H
#define SONDE_CORE_NEST_H

#include "runtime/core/core.h"

/* Time that a thread has spent off the CPU, and that no call has been charged with yet. */
struct sonde_absence {
	u64 blocked, preempted;
	u64 marks[3]; /* the host's own; they start as 0 */
};

/* The absence of a thread that is in a call; else NULL. For the thread itself, or its scheduler. */
struct sonde_absence *sonde_nest_absence(struct sonde_run *run, u64 thread);
/* Keeps the unfinished calls of a dead thread for the end, and lets another have its key. */
void sonde_nest_bury(struct sonde_run *run, u64 thread, u64 now);
/* An exception has been caught at sp in the current thread, so the calls below that are over. */
void sonde_nest_unwound(struct sonde_run *run, u64 thread, u64 sp);

/* Each runtime has these. */

/* The key of the thread that a hit is about, which is not 0. */
u64 host_thread(struct sonde_ctx *c);
/* 0 in a thread, and more in each kind of interrupt that can come on top of it. */
u32 host_interrupt_level(void);
/* Brings a thread's absence up to now. In an end handler it may be any thread. */
void host_update_absence(u64 thread, u64 now, struct sonde_absence *absence);
/* Whether a return probe has put this in the place of a return address in user code. */
bool host_is_return_hook(u64 address);

#endif
