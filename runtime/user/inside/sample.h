/* SPDX-License-Identifier: GPL-2.0 */
/* What the tracer knows of a thread at the moment of a sample, which has passed since. */
#ifndef SONDE_USER_INSIDE_SAMPLE_H
#define SONDE_USER_INSIDE_SAMPLE_H

#include "runtime/core/stacks/stack.h"

struct moment {
	u64 time;
	u32 cpu;
	bool in_kernel, is_32_bit;
	const u8 *stack; /* a copy of what lay above the stack pointer */
	u64 stack_size;
	const u64 *kernel_frames;
	u64 n_kernel_frames;
	const struct sonde_locator *kernel_symbols;
	const char *process;	   /* its name */
	const char *mapping;	   /* of the data */
	struct snapshot *snapshot; /* of its Python frames; or NULL */
	/* Whether the thread has yet to go on from there. NULL if the sample came too late for
	 * that. */
	bool (*is_still)(const struct moment *moment);
};

#endif
