/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_BPF_INSIDE_LOCK_H
#define SONDE_BPF_INSIDE_LOCK_H

#include "runtime/bpf/inside/hit.h"

/* Interrupts have stacks of their own, and each stack is aligned to its size, at least this. */
#define KERNEL_STACK_BITS 14

static inline bool is_same_stack(u64 a, u64 b)
{
	return !((a ^ b) >> KERNEL_STACK_BITS);
}

/*
 * A handler takes the pool's locks when it has begun to change things, and cannot give way then.
 * So none may start on top of a hit that holds one.
 */
bool memory_is_within_reach(const struct context *context);

#endif
