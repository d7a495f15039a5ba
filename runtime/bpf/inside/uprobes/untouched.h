/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program often passes a pointer into a page that it has never touched. Where the page is part of
 * a file, a handler can look in the page cache. A uprobe that holds no lock can also wait for it.
 */
#ifndef SONDE_BPF_INSIDE_UPROBES_UNTOUCHED_H
#define SONDE_BPF_INSIDE_UPROBES_UNTOUCHED_H

#include "runtime/bpf/inside/hit.h"

/* Whether the run has probes on system calls or in programs. Others do without the page cache. */
#define READS_UNTOUCHED SETTING(reads_untouched)

s64 bpf_copy_from_user(void *to, u64 size, u64 from) HELPER(copy_from_user, "bzn");

/* Both copy from within one page. The second is for where IS_SLEEPABLE. */
bool untouched_read(void *to, u64 from, u64 size);
bool untouched_wait(void *to, u64 from, u64 size);

/* For a stack, and for what else the program is about to read itself. A failure leaves zeroes. */
static ALWAYS_INLINE bool read_user_patiently(void *to, u64 from, u64 size)
{
	return likely(!bpf_read_user(to, size, from)) ||
	       (IS_SLEEPABLE && !bpf_copy_from_user(to, size, from));
}

#endif
