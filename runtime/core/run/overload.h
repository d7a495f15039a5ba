/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ends a run whose handlers use too much of a CPU. Reading the clock would cost a light handler
 * more than its work does, so only some of its hits are timed, and stand for the others.
 */
#ifndef SONDE_CORE_RUN_OVERLOAD_H
#define SONDE_CORE_RUN_OVERLOAD_H

#include "runtime/core/base.h"

/* A handler that takes this many is timed from then on. */
#define MANY_ACTIONS 1000

struct sonde_cpu;

/* One handler on one CPU. All zeroes has the first hit timed. */
struct meter {
	s32 countdown; /* hits until one is timed */
	u16 untimed;   /* what that started from */
	u16 watched;   /* hits for which it is to stay at 0 */
};

struct load {
	struct meter *meters;
	u64 interval_start, used_ns;
};

struct stopwatch {
	u64 start;
	u64 clock_cost;
};

/* Returns false if the hit need not be timed after all. */
bool sonde_overload_start(struct sonde_cpu *cpu, struct meter *meter, struct stopwatch *watch);
void sonde_overload_stop(struct sonde_cpu *cpu, struct meter *meter, const struct stopwatch *watch);

/* Has the current handler's next hits timed. */
void sonde_overload_watch(struct sonde_cpu *cpu);

#endif
