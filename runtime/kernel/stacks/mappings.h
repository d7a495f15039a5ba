/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where processes have their images. Handlers cannot lock an address space, so they use this copy.
 * A mapping that a handler has seen outlives its processes, for addresses that are named later.
 */
#ifndef SONDE_KERNEL_STACKS_MAPPINGS_H
#define SONDE_KERNEL_STACKS_MAPPINGS_H

#include <linux/types.h>

#include "runtime/core/stacks/user_stack.h"

struct mm_struct;

struct process_mappings {
	pid_t tgid;
	const struct mm_struct *mm;
	u64 serial; /* a later look at the process has a greater one */
	bool keep;  /* as if handlers had seen them all */
	u32 count;
	const struct sonde_mapping *mappings; /* in order of address; their layers do not matter */
};

/* Replaces what is known of a process. May sleep. */
void mappings_set(const struct process_mappings *process);
void mappings_forget(pid_t tgid);
/* No other call may be in progress. */
void mappings_destroy(void);

#endif
