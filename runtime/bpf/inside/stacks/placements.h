/* SPDX-License-Identifier: GPL-2.0 */
/* Remembers where handlers have seen images, for addresses that are named later. */
#ifndef SONDE_BPF_INSIDE_STACKS_PLACEMENTS_H
#define SONDE_BPF_INSIDE_STACKS_PLACEMENTS_H

#include "runtime/bpf/common/files.h"
#include "runtime/bpf/inside/kernel.h"

/* NULL in a run whose handlers need no mappings. */
#define PLACEMENTS ((struct placement_table *)SETTING(placements))

/* Adds it if it is new. Returns its layer, or SONDE_MAX_LAYER if it cannot be remembered. */
u32 place(const struct placement *wanted);
/* Or NULL. */
const struct placement *placement_at(u64 address, u32 layer);

#endif
