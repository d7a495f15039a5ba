/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of the probed machine and its tasks. */
#ifndef SONDE_LIB_PROC_H
#define SONDE_LIB_PROC_H

#include <sys/types.h>

#include "lib/arena.h"

/* The value of kernel.NAME, given as a path such as "yama/ptrace_scope"; 0 if there is none. */
long kernel_setting(const char *name);
/* Differs between machines, and after each boot. It is empty if it cannot be read. */
const char *boot_id(struct arena *arena);

/* One of the numbers after a name in a task's status file, counted from 0; or -1. */
long task_status(pid_t tid, const char *name, int column);
/* The same for the process that reads the files, which has the rights of the agent. */
long own_status(const char *name, int column);
/* A number of /proc/meminfo, in KiB; or -1. */
long memory_status(const char *name);

/* Whether its namespace of that kind, such as "ipc", is ours. */
bool shares_namespace(pid_t tid, const char *kind);

#endif
