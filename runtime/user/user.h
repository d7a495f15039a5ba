/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user runtime: core's host in an ordinary process, which has one run. It offers what the
 * control file of a module does.
 */
#ifndef SONDE_USER_USER_H
#define SONDE_USER_USER_H

#include "lib/failure.h"
#include "runtime/user/common/run.h"

/*
 * Loads a script's shared object. Returns a descriptor, which belongs to the run, that polls as
 * readable when there are records. Only this thread and those that it starts may go on.
 */
int sonde_user_open(const void *file, size_t size, struct failure *why);
/* No other call may be in progress. */
void sonde_user_close(void);

/* As sonde_run_control(), sonde_run_read() and sonde_run_abandon(). */
int sonde_user_control(const void *message, u32 size);
u32 sonde_user_read(void *buffer, u32 size);
void sonde_user_abandon(void);

/* The rest is shared by the runtime's own files. */

/* Starts all timer sites. Returns 0 or an errno. */
int timers_start(struct sonde_run *run);
void timers_stop(void);

/* Arms the sites in processes, if there are any. Returns false after reporting why it could not. */
bool processes_arm(struct sonde_run *run, u32 n_vcpus);
void processes_start(void);
/* Returns true if the tracer will stop the run, once all that has happened has had its handlers. */
bool processes_finish(struct sonde_run *run);
/* Passes on what the tracer has to say. */
void processes_report(struct sonde_run *run);
void processes_disarm(struct sonde_run *run);

#endif
