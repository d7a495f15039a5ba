/* SPDX-License-Identifier: GPL-2.0 */
/* The memory behind nest.h. */
#ifndef SONDE_CORE_NEST_STATE_H
#define SONDE_CORE_NEST_STATE_H

#include "nest.h"
#include "roster.h"
#include "run.h"

/* Of all threads together. */
#define MAX_OPEN_CALLS 131072

struct open_call {
	struct open_call *outer;
	u64 key;	  /* of its site */
	u64 path, caller; /* hashes of the keys from the outermost on; caller is 0 for that one */
	u64 start, end;	  /* the end is 0 unless an exception has left it */
	u64 self, blocked, preempted;
	u64 inner[3]; /* those three of the pruned calls within it, if it is pruned itself */
	u64 sp;	      /* or 0 */
	u32 depth;
	u8 level;
	bool is_pruned; /* it has no path of its own, and goes by that of its caller */
	bool is_hooked; /* its return address, at sp, was to be replaced */
};

struct nest {
	struct open_call *innermost;
	u64 last; /* the time up to which it has been charged */
	struct sonde_absence absence;
} CACHE_ALIGNED;

struct nests {
	struct roster roster;
	struct nest of[ROSTER_SIZE];
	u32 next_to_end;
	/* The paths that there is room for: a hash table, which only fills. */
	u64 *paths;
	u32 paths_mask, n_paths, max_paths;
};

#endif
