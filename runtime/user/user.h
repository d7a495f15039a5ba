/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user runtime: core's host in an ordinary process, which has one run at a time. It offers what
 * the control file of a module does.
 */
#ifndef SONDE_USER_USER_H
#define SONDE_USER_USER_H

#include <stdbool.h>
#include <time.h>

#include "runtime/core/core.h"

/*
 * Returns a descriptor that polls as readable when there are records, or -1 with errno set. It
 * belongs to the run.
 */
int sonde_user_open(const struct sonde_script *script);
/* No other call may be in progress. */
void sonde_user_close(void);

/* As sonde_run_control(), sonde_run_read() and sonde_run_abandon(). */
int sonde_user_control(const void *message, u32 size);
u32 sonde_user_read(void *buffer, u32 size);
void sonde_user_abandon(void);

/* The rest is shared by the runtime's own files. */

#define NS_PER_SECOND 1000000000ULL
/* A process cannot see the kernel's ticks, so they are those of Debian's kernels. */
#define NS_PER_JIFFY (NS_PER_SECOND / 250)

static inline u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline struct timespec timespec_of(u64 ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

/* Starts all timer sites. Returns 0 or an errno. */
int timers_start(struct sonde_run *run);
void timers_stop(void);

#endif
