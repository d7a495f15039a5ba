/* SPDX-License-Identifier: GPL-2.0 */
/* The sites of files that the console learns of only during the run. */
#ifndef SONDE_KERNEL_SOURCES_UPROBES_UPROBE_H
#define SONDE_KERNEL_SOURCES_UPROBES_UPROBE_H

#include "runtime/core/core.h"

/* Once all sources are armed: arms those that have come so far, and from then on each at once. */
int uprobes_follow_files(void);

/* Obeys SONDE_MESSAGE_MORE_SITES. A site that cannot be armed is reported as at the start. */
int uprobes_add(struct sonde_run *run, const struct sonde_sites_message *message, size_t size);

#endif
