/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_BPF_INSIDE_LOCK_H
#define SONDE_BPF_INSIDE_LOCK_H

#include "runtime/bpf/inside/hit.h"

/*
 * A handler takes the pool's locks when it has begun to change things, and cannot give way then.
 * So none may start on top of a hit that holds one.
 */
bool memory_is_within_reach(const struct context *context);

#endif
