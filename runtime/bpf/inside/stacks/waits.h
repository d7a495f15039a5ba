/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_BPF_INSIDE_STACKS_WAITS_H
#define SONDE_BPF_INSIDE_STACKS_WAITS_H

#include "runtime/bpf/inside/stacks/files.h"

/* Whether the current thread is spinning until the agent has read a file, where it ought to sleep.
 */
static inline bool awaits_file(void)
{
	u64 thread;

	if (!FILES || likely(!load_relaxed(&FILES->n_waits)))
		return false;
	thread = bpf_current_ids();
	return load_relaxed(&FILES->waits[thread % N_WAITS].thread) == thread;
}

#endif
