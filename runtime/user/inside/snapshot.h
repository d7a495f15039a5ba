/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that held a thread's Python frames at a sample. */
#ifndef SONDE_USER_INSIDE_SNAPSHOT_H
#define SONDE_USER_INSIDE_SNAPSHOT_H

#include "runtime/core/base.h"

#define SNAPSHOT_LINES 64
#define SNAPSHOT_LINE_SIZE 512ULL

struct snapshot {
	u64 thread_state; /* from which the frames were followed */
	u32 n_lines;
	u64 addresses[SNAPSHOT_LINES];
	u8 lines[SNAPSHOT_LINES][SNAPSHOT_LINE_SIZE];
};

/* Returns n_lines if no line has the address. */
static inline u32 snapshot_find(const struct snapshot *snapshot, u64 address)
{
	u32 i = 0;

	while (i < snapshot->n_lines && address - snapshot->addresses[i] >= SNAPSHOT_LINE_SIZE)
		i++;
	return i;
}

static inline bool snapshot_read(const struct snapshot *snapshot, void *to, u64 from, u64 size)
{
	for (u64 done = 0, part; done < size; done += part) {
		u64 offset = (from + done) % SNAPSHOT_LINE_SIZE;
		u32 line = snapshot_find(snapshot, from + done);

		if (line == snapshot->n_lines)
			return false;
		part = MIN(size - done, SNAPSHOT_LINE_SIZE - offset);
		memcpy((u8 *)to + done, snapshot->lines[line] + offset, part);
	}
	return true;
}

#endif
