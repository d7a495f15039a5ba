/* SPDX-License-Identifier: GPL-2.0 */
/* Room for the kernel calls whose return is awaited: a kretprobe, and their @entry values. */
#ifndef SONDE_KERNEL_SOURCES_KPROBES_CALL_ROOM_H
#define SONDE_KERNEL_SOURCES_KPROBES_CALL_ROOM_H

#include <linux/kprobes.h>

#include "runtime/kernel/sources/kprobes/group_hit.h"

/* Unless a site asks for more, all return probes together get this, and each at most so many. */
#define CALLS_MEMORY (64 << 20)
#define CALLS_PER_FUNCTION 4096

struct call_room {
	struct kretprobe kretprobe;
	void *blocks; /* one for each of the kretprobe's instances */
	u32 block_size;
	atomic_t n_blocks_taken;
};

/* An instance's own data is limited to a few strings' worth, so it holds only this. */
struct call {
	const struct site_group *group;
	void *block;
};

/* How many calls fit into so much memory, within reason. */
u32 call_room_fitting(u64 memory, u32 block_size, u32 most);

/*
 * Registers the kretprobe, whose kprobe and handlers the caller has set. A room that is registered
 * again keeps its blocks, and must be given the same sizes.
 */
int call_room_register(struct call_room *room, u32 n_calls, u32 block_size);
/* Once the kretprobe is unregistered. */
void call_room_count_misses(const struct call_room *room);
void call_room_deinit(struct call_room *room);

/* While the machine suspends, calls are made that never return, and no hook may be left on one. */
extern bool calls_may_vanish;
int calls_follow_suspend(void);
void calls_leave_suspend(void);

static __always_inline bool call_may_be_hooked(void)
{
	if (likely(!READ_ONCE(calls_may_vanish)))
		return true;
	sonde_run_lose(armed_run, SONDE_LOST_CONTEXT, 1);
	return false;
}

static __always_inline struct call *call_of(struct kretprobe_instance *instance)
{
	return (struct call *)instance->data;
}

/* Readies an instance for a call of the group's function, and returns its block. */
static __always_inline void *call_begin(struct call_room *room, struct call *call,
					const struct site_group *group)
{
	/* An instance starts without a block, and keeps the one that it gets. */
	if (unlikely(!call->block) && room->blocks) {
		size_t index = atomic_fetch_inc(&room->n_blocks_taken);

		if (index < room->kretprobe.maxactive)
			call->block = room->blocks + index * room->block_size;
	}
	call->group = group;
	return call->block;
}

#endif
