/* SPDX-License-Identifier: GPL-2.0 */
/* Copies a sampled thread's Python frames before it can change them. */
#ifndef SONDE_USER_TRACER_SAMPLING_PYTHON_H
#define SONDE_USER_TRACER_SAMPLING_PYTHON_H

#include "runtime/core/python/interpreter.h"
#include "runtime/user/inside/snapshot.h"
#include "runtime/user/tracer/sampling/samplers.h"

#define MAX_CAUGHT_FRAMES 256

struct caught_frames {
	pid_t tid;
	u64 time; /* of the sample */
	const struct python_layout *layout;
	u32 n_codes;
	u64 codes[MAX_CAUGHT_FRAMES];
	u64 hash_of_codes;
	struct snapshot snapshot;
};

/* python_catchers.c. Returns the snapshot of a sample, which lasts until the next call; or NULL. */
struct snapshot *catchers_claim(const struct sampled_thread *thread, const struct moment *moment);
/* Before the rings go. */
void catchers_stop(void);

/* python_copy.c, for any thread of the tracer's. The first wants all that precedes n_codes. */
bool caught_frames_copy(struct caught_frames *caught, u64 thread_state, u32 depth);
/* Code objects are not copied, so they must not have been freed and replaced since. */
bool caught_frames_are_valid(const struct caught_frames *caught);

#endif
