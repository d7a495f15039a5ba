/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unfinished calls of each user thread. A uretprobe has no data of its own, so @entry values
 * wait here, and find their return by the stack pointer. All of it is for the current thread.
 */
#ifndef SONDE_KERNEL_USER_CALLS_H
#define SONDE_KERNEL_USER_CALLS_H

#include <linux/types.h>

/* Each call gets saved_size bytes. user_calls_deinit() may follow a failure, or no call at all. */
int user_calls_init(u32 saved_size);
void user_calls_deinit(void);

/* Returns the bytes for a call of function, or NULL without memory. May sleep. */
void *user_calls_push(const void *function, unsigned long sp);
/* For a jump to its start, which the kernel takes for a call with a return of its own. */
void user_calls_push_jump(const void *function, unsigned long sp);

/*
 * Gives the bytes of the call that has returned, until the next push; or NULL if it was not seen.
 * Returns false if it was only a jump.
 */
bool user_calls_pop(const void *function, unsigned long sp, void **saved);

#endif
