/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a thread's time goes, for timer.wall. The kernel records each time that the thread gets or
 * leaves a CPU, so the times are exact, and only the stacks are sampled. That of a running thread
 * comes from a perf event. That of a sleeping one is copied from outside, which does not wake it.
 */
#ifndef SONDE_USER_TRACER_SAMPLING_WALL_H
#define SONDE_USER_TRACER_SAMPLING_WALL_H

#include "runtime/user/tracer/sampling/samplers.h"

/* The type of a record of our own, which is replayed among the kernel's. */
#define RECORD_SLEEPER 0x10000

struct sleeper_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 cpu_ns; /* that the thread has used; 0 if that is not known */
	u64 sp, pc, stack_size;
	u8 stack[];
};

/* sleepers.c sees the records as they are read, which may be long before they are replayed. */
void sleepers_add(pid_t pid, pid_t tid);
void sleepers_follow(const struct perf_event_header *record);
/* Makes a record of each new sleeper, if that is due, after handing over all earlier ones. */
void sleepers_visit(u64 period_ns, record_taker *take);
u64 sleepers_due_at(void);
/* For a moment whose stack is that of such a record. */
bool sleeper_is_still(const struct moment *moment);

/* wall.c. The first returns NULL unless the script has such a probe. */
const struct sonde_event *wall_event(void);
int wall_start(struct failure *why);
/* For a thread that no record has told of. */
void wall_add_thread(pid_t pid, pid_t tid);
/* Takes each record but the samples, before anything else has acted on it. */
void wall_take(const struct perf_ring *ring, const struct perf_event_header *record);
void wall_take_sample(struct sampled_thread *thread, struct sonde_hit hit,
		      const struct moment *moment);
/* All records up to that time have been replayed. */
void wall_reach(u64 time, bool is_end);

/* frame_pointer.c. /proc does not tell a sleeper's. Returns 0 if it is not needed, or not known. */
u64 recover_frame_pointer(struct sampled_thread *thread, const struct sleeper_record *sleeper);

#endif
