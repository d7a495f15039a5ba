/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of a thread. */
#ifndef SONDE_USER_COMMON_PROC_H
#define SONDE_USER_COMMON_PROC_H

#include <sys/types.h>

#include "lib/proc.h"
#include "lib/vec.h"
#include "runtime/user/inside/inside.h"

/* As proc(5) numbers them. */
enum stat_field {
	STAT_STATE = 3,
	STAT_GROUP = 5,
	STAT_SESSION,
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS,
	STAT_MAJOR_FAULTS = 12,
	STAT_UTIME = 14,
	STAT_STIME,
	STAT_START_TIME = 22,
	STAT_CPU = 39,
	STAT_HEAP_START = 47,
	STAT_ARG_START,
	STAT_ARG_END,
	STAT_ENV_START,
	STAT_ENV_END,
};

/* Returns 0 if it cannot be read. */
u64 stat_field(pid_t tid, enum stat_field wanted);

/* True from the moment that it starts to exit. */
bool task_has_ended(pid_t tid);
/* By a signal, and not by a debugger. */
bool task_is_stopped(pid_t tid);
/* Whether it is in a vfork(), or a clone of that kind. */
bool task_waits_for_child(pid_t tid);
/* Those that it has handlers for, as a set. */
u64 caught_signals(pid_t tid);
/* Those that wait for it or for its process. */
u64 pending_signals(pid_t tid);
/* Its id and its process's, in their own namespace. */
void find_own_ids(pid_t tid, pid_t *own_pid, pid_t *own_tid);
/* Whether it is alive, and had its id already at a time of the monotonic clock. */
bool task_has_lived_since(pid_t tid, u64 time);

struct ids {
	VEC_FIELDS(pid_t);
};

/* These add to the list. */
void list_threads(struct arena *arena, pid_t pid, struct ids *threads);
void list_children(struct arena *arena, pid_t pid, pid_t tid, struct ids *children);

/* Whether it is this process or an ancestor. A target may be the shell that started us. */
bool leads_to_us(pid_t pid);

/* Where a process got its arguments and its environment. */
void find_process_strings(pid_t pid, struct host_range strings[2]);

#endif
