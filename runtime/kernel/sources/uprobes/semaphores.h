/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel raises a marker's semaphore in the first writable mapping of its page in the file.
 * Where that is the wrong one, a guard at the file's first code raises the semaphore instead.
 */
#ifndef SONDE_KERNEL_SOURCES_UPROBES_SEMAPHORES_H
#define SONDE_KERNEL_SOURCES_UPROBES_SEMAPHORES_H

#include "runtime/kernel/sources/kprobes/group.h"

/* At a hit of the group, in the current process. */
void semaphores_raise(const struct site_group *group, unsigned long site_address);

/* From a kernel thread: adds 1 or -1 to them in each process that has the group's file. */
void semaphores_add_everywhere(const struct site_group *group, const struct inode *file, int step);

#endif
