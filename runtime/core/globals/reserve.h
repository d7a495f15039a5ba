/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool grows with its use. Handlers cannot ask the host for memory, so a reserve is kept ahead of
 * them, and topped up from outside. Three things let a burst of new elements fit:
 *
 * - The reserve has room for all of an array that one hit can fill, as a loop can.
 * - Hits that find the reserve low are slowed down, so that another CPU can top it up in time.
 * - On a machine with no other CPU, it has room for all arrays, as long as their strings are short.
 */
#ifndef SONDE_CORE_GLOBALS_RESERVE_H
#define SONDE_CORE_GLOBALS_RESERVE_H

#include "runtime/core/run/run.h"

void sonde_reserve_set_limits(struct sonde_run *run);
/* Gets the first reserve, once the CPUs are ready. Returns false without memory. */
bool sonde_reserve_prepare(struct sonde_run *run);
/* Whether the reserve is less than it should be. */
bool sonde_reserve_is_short(const struct sonde_run *run);

void *sonde_alloc_slowly(struct sonde_cpu *cpu, u32 size);

/* Returns a block of the pool. Without memory it returns NULL, and cpu->shortage says why. */
static inline void *sonde_alloc(struct sonde_cpu *cpu, u32 size)
{
	return sonde_pool_alloc(&cpu->cache, size) ?: sonde_alloc_slowly(cpu, size);
}

#endif
