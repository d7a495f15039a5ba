/* SPDX-License-Identifier: GPL-2.0 */
/* The unfinished calls of each process, with their @entry values. This is for uprobes' handlers. */
#ifndef SONDE_KERNEL_SOURCES_UPROBES_USER_CALLS_H
#define SONDE_KERNEL_SOURCES_UPROBES_USER_CALLS_H

#include <linux/stddef.h>

#include "runtime/core/calls/user_call.h"

/* Each call gets saved_size bytes. user_calls_deinit() may follow a failure, or no call at all. */
int user_calls_init(u32 saved_size);
void user_calls_deinit(void);

/* The calls of the current process, which are the caller's alone until it lets go of them. */
struct user_calls;
/* Returns NULL if there is no memory, or if there are none and create is false. */
struct user_calls *user_calls_lock(bool create);
void user_calls_unlock(struct user_calls *calls);
struct user_call **user_calls_bucket(struct user_calls *calls, const struct user_frame *frame);

/* For while they are not locked. The first returns NULL if the process may have no more. */
struct user_call *user_call_alloc(void);
/* Frees those that jumped to it too. */
void user_call_free(struct user_call *call);

#endif
