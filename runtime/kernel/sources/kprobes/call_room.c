// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/suspend.h>

#include "runtime/core/host.h"
#include "runtime/kernel/sources/kprobes/call_room.h"

#define MIN_CALLS 16

bool calls_may_vanish;

static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	WRITE_ONCE(calls_may_vanish, event == PM_SUSPEND_PREPARE ||
					     event == PM_HIBERNATION_PREPARE ||
					     event == PM_RESTORE_PREPARE);
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

int calls_follow_suspend(void)
{
	return register_pm_notifier(&power_notifier);
}

void calls_leave_suspend(void)
{
	unregister_pm_notifier(&power_notifier);
}

/*
 * A call holds its instance for as long as it sleeps, so the kernel's default of a few for each CPU
 * would leave out just the slow calls.
 */
u32 call_room_fitting(u64 memory, u32 block_size, u32 most)
{
	size_t each = sizeof(struct kretprobe_instance) + sizeof(struct call) + block_size +
		      num_possible_cpus() * sizeof(void *);

	return max_t(u64, clamp_t(u64, memory / each, MIN_CALLS, most), 2 * num_possible_cpus());
}

int call_room_register(struct call_room *room, u32 n_calls, u32 block_size)
{
	room->kretprobe.data_size = sizeof(struct call);
	room->kretprobe.maxactive = n_calls;
	room->block_size = block_size;
	if (block_size && !room->blocks) {
		room->blocks = host_alloc((u64)n_calls * block_size, false);
		if (!room->blocks)
			return -ENOMEM;
	}
	atomic_set(&room->n_blocks_taken, 0);
	return register_kretprobe(&room->kretprobe);
}

void call_room_count_misses(const struct call_room *room)
{
	sonde_run_lose(armed_run, SONDE_LOST_REENTRY, room->kretprobe.kp.nmissed);
	sonde_run_lose(armed_run, SONDE_LOST_KERNEL_RETURNS, (unsigned int)room->kretprobe.nmissed);
}

void call_room_deinit(struct call_room *room)
{
	kvfree(room->blocks);
}
