/* SPDX-License-Identifier: GPL-2.0 */
/* What each CPU tells of the code that a PMU's interrupt has stopped. */
#ifndef SONDE_BPF_INSIDE_PERF_INTERRUPTED_H
#define SONDE_BPF_INSIDE_PERF_INTERRUPTED_H

#include "runtime/bpf/inside/registers.h"

/*
 * Whether the thread is on its way into or out of the kernel. The user-mode registers on its stack
 * may then be those of an earlier entry.
 */
bool interrupted_in_transit(const struct registers *sampled);

#endif
