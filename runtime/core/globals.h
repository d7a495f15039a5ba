/* SPDX-License-Identifier: GPL-2.0 */
/* The globals of a run as a whole: their first values, their memory, and adding up their shards. */
#ifndef SONDE_CORE_GLOBALS_H
#define SONDE_CORE_GLOBALS_H

#include "run.h"

void sonde_globals_init(struct sonde_run *run);
/* Sets a number or a string, before the run starts. */
void sonde_global_set(struct sonde_run *run, const struct sonde_global *global,
		      union sonde_value value);

/* The most that the globals could ever take from the pool, or limit if that is less. */
u64 sonde_globals_need(const struct sonde_run *run, u64 limit);
bool sonde_globals_create_maps(struct sonde_run *run);

/* Moves what all CPUs have added to a sharded global into its total. Needs all their locks. */
void sonde_global_drain(struct sonde_cpu *cpu, u32 index);

#endif
