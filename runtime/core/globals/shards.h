/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the shards of arrays small when that matters: before a handler takes every CPU's lock to
 * add them up, and while memory is short. Elements are then moved into the total in short steps,
 * each under one CPU's lock, and a shard that gets a new element gives up its oldest.
 */
#ifndef SONDE_CORE_GLOBALS_SHARDS_H
#define SONDE_CORE_GLOBALS_SHARDS_H

#include "runtime/core/globals/table.h"

static inline bool memory_is_short(const struct sonde_run *run)
{
	return load_relaxed(&run->pool.crowded) | load_relaxed(&run->reserve.refused);
}

static inline bool shard_must_stay_small(const struct sonde_run *run, const struct sonde_map *shard)
{
	return load_relaxed(&shard->total->awaited) | memory_is_short(run);
}

/* For a handler that is about to add an element to such a shard of its CPU. */
void sonde_shard_make_room(struct sonde_cpu *cpu, struct sonde_map *shard);

/* Whether there is a large shard, whose lock this CPU's handler does not hold. */
bool sonde_shards_could_make_room(const struct sonde_cpu *cpu);

#endif
