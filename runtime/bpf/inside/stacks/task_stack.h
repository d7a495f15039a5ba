/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel unwinds for BPF only tasks that the verifier knows, so each CPU's port does it. */
#ifndef SONDE_BPF_INSIDE_STACKS_TASK_STACK_H
#define SONDE_BPF_INSIDE_STACKS_TASK_STACK_H

#include "runtime/bpf/inside/kernel.h"

/* Whether what that needs of the kernel's tables could be found. */
bool can_unwind_tasks(void);
/* For a task that is on no processor. Returns the number of addresses, from the innermost on. */
u32 unwind_task(struct sonde_ctx *c, u64 task, u64 *addresses, u32 room);

#endif
