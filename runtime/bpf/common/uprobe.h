/* SPDX-License-Identifier: GPL-2.0 */
/* What the agent sets up for the hits in programs and libraries. */
#ifndef SONDE_BPF_COMMON_UPROBE_H
#define SONDE_BPF_COMMON_UPROBE_H

#include "runtime/bpf/common/group.h"
#include "runtime/core/base.h"
#include "runtime/core/calls/user_call.h"

/* An attachment's cookie is its group. This is added where a replaced address has been reached. */
#define COOKIE_LANDS 1

#define CALL_BUCKET_BITS 11
#define PROCESS_STRIPES 4096
#define FREE_LISTS 16

/* A group's detail. */
struct user_probe {
	s32 goroutine_slot;
	bool has_handlers; /* and not only guards */
	bool is_choosy;	   /* each of its sites has a process filter */
};

struct call_bucket {
	u32 lock;
	struct user_call *calls;
};

/* Stands before each call. */
struct call_header {
	u32 process; /* its global id */
	u32 next_free;
};

/* The unfinished calls of all processes. SETTING(user_call_size) includes the header. */
struct call_table {
	struct call_bucket buckets[1 << CALL_BUCKET_BITS];
	u32 counts[PROCESS_STRIPES]; /* by the ids of processes, so that most need no search */
	struct {
		u64 head; /* an address, below the number of changes */
	} CACHE_ALIGNED free[FREE_LISTS];
	u64 unused, end;
	u32 refusals;
};

/* Whether the kernel is to replace the return address at a group's instruction. */
static inline bool group_leaps(const struct site_group *group)
{
	return group->flags & SONDE_SITE_LEAP ||
	       (group->n_returns && !(group->flags & SONDE_SITE_HAS_EXITS));
}

#endif
