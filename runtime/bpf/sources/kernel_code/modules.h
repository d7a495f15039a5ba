/* SPDX-License-Identifier: GPL-2.0 */
/* Follows modules as they come and go, for the sources that have sites in them. */
#ifndef SONDE_BPF_SOURCES_KERNEL_CODE_MODULES_H
#define SONDE_BPF_SOURCES_KERNEL_CODE_MODULES_H

#include "runtime/bpf/common/modules.h"
#include "runtime/bpf/sources/kernel_code/objects.h"

/* Of the heap, for each module that is followed. */
#define MODULE_WATCH_NEED ROUND_UP(sizeof(struct module_watch), CACHE_LINE)

struct module_follower {
	/*
	 * For each load. The loader may be spinning on another processor meanwhile, so this must
	 * wait for no grace period, as closing a perf event or a link does. Returns -1 after
	 * source_fail().
	 */
	int (*arrive)(const struct kernel_module *module);
	/* It is told only once the init function has succeeded. What comes before is a loss. */
	bool waits_for_init;
};

/* Returns NULL after a failure. */
const struct module_watch *module_watch(const char *name);
/* For a source's arm(). Tells the follower at once of a module that is there. May be repeated. */
int module_follow(const char *name, const struct module_follower *follower);
/* The poll() of each source that follows any. */
u64 modules_poll(void);
/* Keeps a loader waiting, for a follower that has much to do. */
void modules_note_progress(void);

#endif
