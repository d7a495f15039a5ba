/* SPDX-License-Identifier: GPL-2.0 */
/* What the agent tells the hooks on system calls and on the lives of tasks. */
#ifndef SONDE_BPF_COMMON_SYSCALLS_H
#define SONDE_BPF_COMMON_SYSCALLS_H

#include "runtime/bpf/common/group.h"
#include "runtime/bpf/common/task_table.h"
#include "runtime/core/base.h"
#include "runtime/syscalls/duties.h"

struct syscall_plan {
	const struct site_group *any;
	const struct site_group *sole; /* the group for a single call, if there is no other */
	/* By the task's address. The tag is the row, and the data are for `any` and then the row.
	 */
	struct task_table pending_calls;
	u32 own_saved_offset;
	u8 all_duties;
	u8 own_duties; /* of the groups for single calls */
	/* In either numbering, so that most calls are passed over with one look. */
	u8 duties_by_number[SONDE_SYSCALL_NUMBERS];
	u8 duties[SONDE_N_SYSCALLS];
	const struct site_group *by_row[SONDE_N_SYSCALLS];
};

#define MAX_TASK_ID (4 * 1024 * 1024)

/* The agent's way through the tasks that are there at the start. */
struct greeting {
	u64 next_id; /* global; MAX_TASK_ID at the end */
	u64 process; /* the global id of the one that is being greeted, or 0 */
};

struct process_plan {
	struct site_group listeners[SONDE_N_PROCESS_EVENTS];
	/* A bit for the global id of each process, and of each further thread, that has begun. */
	u64 *lives;
	/* By the same id, the programs that a filter will ask for when the task no longer has one.
	 */
	struct task_table programs;
	struct greeting *greeting;
};

#endif
