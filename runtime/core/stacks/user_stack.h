/* SPDX-License-Identifier: GPL-2.0 */
/* What user stacks and symbols need from the runtime around core. All is safe in any context. */
#ifndef SONDE_CORE_STACKS_USER_STACK_H
#define SONDE_CORE_STACKS_USER_STACK_H

#include "runtime/core/stacks/unwind.h"

/* Has the frames that ubacktrace() would give, until the next stack is asked for. */
const struct sonde_stack *sonde_user_stack(struct sonde_ctx *c);

/* Whether the handler runs for a thread of a program. The next two are asked only if it does. */
bool host_in_process(struct sonde_ctx *c);
u64 host_user_pc(struct sonde_ctx *c);
/* Whether that thread runs code of our own word size. */
bool host_user_is_native(struct sonde_ctx *c);

/* These leave mapping alone if they fail. The first looks in the current process. */
bool host_find_mapping(u64 address, struct sonde_mapping *mapping);
/* The second looks among those that the first has found, in any process and at any time. */
bool host_recall_mapping(u64 address, u32 layer, struct sonde_mapping *mapping);

/* Reads that thread's memory, even in a handler that runs some time after its sample. */
bool host_read_present(void *to, u64 from, u32 size);
/*
 * For how many nanoseconds after the hit the frames that were read from a Python thread state may
 * have changed. Unless that is 0, further reads give the memory as it is now.
 */
u64 host_time_run_on(u64 thread_state);

/* As sonde_process.displaced, for the current thread. */
u64 host_displaced_return(u64 sp);

#endif
