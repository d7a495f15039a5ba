/* SPDX-License-Identifier: GPL-2.0 */
/* Reads of the current process's memory that may wait for a page. */
#ifndef SONDE_BPF_INSIDE_MEMORY_H
#define SONDE_BPF_INSIDE_MEMORY_H

#include "runtime/bpf/inside/hit.h"

s64 bpf_copy_from_user(void *to, u64 size, u64 from) HELPER(copy_from_user, "bzn");

/* No lock may be held. A failure leaves zeroes. */
static ALWAYS_INLINE bool read_user_patiently(void *to, u64 from, u64 size)
{
	return likely(!bpf_read_user(to, size, from)) ||
	       (IS_SLEEPABLE && !bpf_copy_from_user(to, size, from));
}

#endif
