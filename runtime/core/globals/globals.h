/* SPDX-License-Identifier: GPL-2.0 */
/* The globals of a run as a whole: their first values, their memory, and adding up their shards. */
#ifndef SONDE_CORE_GLOBALS_GLOBALS_H
#define SONDE_CORE_GLOBALS_GLOBALS_H

#include "runtime/core/run/run.h"

void sonde_globals_init(struct sonde_run *run);
/* Sets a number or a string, before the run starts. */
void sonde_global_set(struct sonde_run *run, const struct sonde_global *global,
		      union sonde_value value);

/* The most that a global could take from the pool, with so many CPUs and strings of this size. */
u64 sonde_global_need(const struct sonde_global *global, u32 n_cpus, u32 string_size);
/* The most that the globals could ever take from the pool, or limit if that is less. */
u64 sonde_globals_need(const struct sonde_run *run, u32 n_cpus, u64 limit);
u32 sonde_globals_largest_block(const struct sonde_run *run);

bool sonde_globals_create_maps(struct sonde_run *run);
/* The same in the block that is to be a CPU's shard. */
bool sonde_globals_create_shards(struct sonde_run *run, void *block);

/* An array, or its total. */
struct sonde_map *sonde_global_map(const struct sonde_run *run, u32 index);
/* A CPU's share of a sharded array, or NULL if the CPU has not been online. */
struct sonde_map *sonde_global_shard(const struct sonde_cpu *cpu, u32 index);

/* Moves what all CPUs have added to a sharded global into its total. Needs all their locks. */
void sonde_global_drain(struct sonde_cpu *cpu, u32 index);

#endif
