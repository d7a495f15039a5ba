/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A script sees process ids as its console does. Where that runs in a pid namespace, a task outside
 * it has the negative of its global id, so that ids stay unique.
 */
#ifndef SONDE_KERNEL_TASKS_PIDS_H
#define SONDE_KERNEL_TASKS_PIDS_H

#include <linux/types.h>

/* Takes the calling thread's namespace as the console's. */
void pids_init(void);
void pids_deinit(void);

/* Has ns_pid() and its kin use the namespaces of a process, and not the console's. */
int pids_target_namespaces(pid_t id);

/* Returns the global id of the process that the console knows as id, or 0 if there is none. */
pid_t pids_find_process(pid_t id);

#endif
