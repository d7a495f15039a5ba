/* SPDX-License-Identifier: GPL-2.0 */
/* The memory behind call_stack.h. */
#ifndef SONDE_CORE_CALLS_CALL_STACK_STATE_H
#define SONDE_CORE_CALLS_CALL_STACK_STATE_H

#include "runtime/core/calls/call_stack.h"
#include "runtime/core/calls/slot_table.h"
#include "runtime/core/run/run.h"

/* Of all threads together. */
#define MAX_OPEN_CALLS 131072

struct open_call {
	struct open_call *outer;
	u64 key;	  /* of its site */
	u64 path, caller; /* hashes of the keys from the outermost on; caller is 0 for that one */
	u64 start, end;	  /* the end is 0 unless an exception has left it */
	u64 self, blocked, preempted;
	u64 inner[3];	/* those three of the pruned calls within it, if it is pruned itself */
	u64 sp;		/* or 0 */
	u64 returns_to; /* what is at sp, if it is a function of a program; or 0 */
	u32 depth;
	u8 level;
	bool is_pruned; /* it has no path of its own, and goes by that of its caller */
};

struct call_stack {
	struct open_call *innermost;
	u64 last; /* the time up to which it has been charged */
	struct sonde_off_cpu off_cpu;
	s32 id; /* its tid, or below 0 if it began idle or in an interrupt; 0 if the script prunes
		 */
	bool is_goroutine;
	u8 state; /* enum sonde_goroutine_state */
} CACHE_ALIGNED;

struct call_stacks {
	struct slot_table slots;
	struct call_stack of[N_SLOTS];
	u32 next_to_end;
	bool has_carriers;
	/* The paths that there is room for: a hash table, which only fills. */
	u64 *paths;
	u32 paths_mask, n_paths, max_paths;
};

#endif
