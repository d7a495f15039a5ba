/* SPDX-License-Identifier: GPL-2.0 */
/* The agent's round of the threads that are off the CPU. */
#ifndef SONDE_BPF_COMMON_WAITING_H
#define SONDE_BPF_COMMON_WAITING_H

#include "runtime/bpf/common/syscalls.h"

struct round {
	u64 next_id; /* global; MAX_TASK_ID once the round is over */
	u64 n_visits;
	/* While a handler runs: for which task, in which, and how deep in its interrupts. */
	u64 visited, visitor, level;
};

#endif
