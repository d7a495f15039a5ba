/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of a thread. */
#ifndef SONDE_USER_PROC_H
#define SONDE_USER_PROC_H

#include <sys/types.h>

#include "lib/proc.h"
#include "runtime/user/inside/inside.h"

/* As proc(5) numbers them. */
enum stat_field {
	STAT_STATE = 3,
	STAT_MINOR_FAULTS = 10,
	STAT_MAJOR_FAULTS = 12,
	STAT_UTIME = 14,
	STAT_STIME,
	STAT_CPU = 39,
	STAT_HEAP_START = 47,
	STAT_ARG_START,
	STAT_ARG_END,
	STAT_ENV_START,
	STAT_ENV_END,
};

/* Returns 0 if it cannot be read. */
u64 stat_field(pid_t tid, enum stat_field wanted);

/* Whether it is on a CPU, or waits for one. */
bool task_is_running(pid_t tid);

/* Where a process got its arguments and its environment. */
void find_process_strings(pid_t pid, struct host_range strings[2]);

#endif
