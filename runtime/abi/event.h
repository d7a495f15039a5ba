/* SPDX-License-Identifier: GPL-2.0 */
/* The perf event of a site, as it was asked for. Types and configs are those of Linux. */
#ifndef SONDE_ABI_EVENT_H
#define SONDE_ABI_EVENT_H

#include "record.h"
#include "site.h"

/* What param[] holds after SONDE_PARAM_PID. The site's offset is config1, its function the name. */
enum sonde_event_param {
	SONDE_EVENT_CONFIG = SONDE_PARAM_PID + 1,
	SONDE_EVENT_PERIOD, /* or the frequency; 0 in a counter */
	SONDE_EVENT_TYPE,
};

enum sonde_event_type {
	SONDE_EVENT_UNKNOWN = -1, /* it has only its name, which sysfs may know */
	SONDE_EVENT_HARDWARE,
	SONDE_EVENT_SOFTWARE,
};

enum sonde_software_event {
	SONDE_CPU_CLOCK,
	SONDE_TASK_CLOCK,
	SONDE_PAGE_FAULTS,
	SONDE_CONTEXT_SWITCHES,
	SONDE_CPU_MIGRATIONS,
	SONDE_MINOR_FAULTS,
	SONDE_MAJOR_FAULTS,
};

/* Among the site's flags. */
enum sonde_event_flag {
	SONDE_EVENT_FREQUENCY = 1 << 16,
	SONDE_EVENT_NOT_USER = 1 << 17,
	SONDE_EVENT_NOT_KERNEL = 1 << 18,
	SONDE_EVENT_SCOPED = 1 << 19,	/* only in the processes that a uprobe would fire in */
	SONDE_EVENT_OF_CPU = 1 << 20,	/* the CPU counts it, so it may be missing */
	SONDE_EVENT_DATA = 1 << 21,	/* it is sampled for the address of the data */
	SONDE_EVENT_ANY_WAY = 1 << 22,	/* the name stands for whichever step works */
	SONDE_EVENT_NO_SPARE = 1 << 23, /* no software event takes its place */
};

#define SONDE_MAX_PMUS 4

struct sonde_pmu_event {
	u32 type;
	u32 unused;
	u64 config, config1, config2;
};

enum sonde_encoding_flag {
	SONDE_ENCODING_REFUSED = 1 << 0,
	SONDE_ENCODING_CONFINED = 1 << 1, /* its name keeps it to one of several kinds of core */
	/* The PMU samples operations of all kinds, and the site wants only those of one. */
	SONDE_ENCODING_LOADS = 1 << 2,
	SONDE_ENCODING_STORES = 1 << 3,
	SONDE_ENCODING_OPERATIONS = SONDE_ENCODING_LOADS | SONDE_ENCODING_STORES,
	SONDE_ENCODING_BOTH_MODES = 1 << 4, /* the PMU cannot leave out user mode or the kernel */
};

/* An event of the CPU as the probed machine numbers it: once for each kind of core, or never. */
struct sonde_encoding {
	u32 flags;
	u32 n_pmus;
	struct sonde_pmu_event on[SONDE_MAX_PMUS];
	char refusal[304]; /* cause and remedy, also in case only some of the PMUs take it */
};

/* The agent sends a module one for each site with SONDE_EVENT_OF_CPU, before the run. */
struct sonde_encoding_message {
	struct sonde_header header;
	u32 site;
	u32 unused;
	struct sonde_encoding encoding;
};

#define SONDE_MAX_COUNTERS 16
#define SONDE_MIN_CYCLES 100000
#define SONDE_MAX_HZ (1000000000LL / SONDE_MIN_PERIOD_NS)

static inline bool sonde_event_is_clock(s64 type, u64 config)
{
	return type == SONDE_EVENT_SOFTWARE && config <= SONDE_TASK_CLOCK;
}

/*
 * The shortest period that is allowed. Each overflow of a CPU's counter is an NMI, and those that
 * count cycles, instructions, cache references or branches rise by billions a second.
 */
static inline u64 sonde_event_min_period(s64 type, u64 config, bool of_cpu)
{
	const u64 rare = 1 << 3 | 1 << 5; /* the misses of caches and of branches */

	if (sonde_event_is_clock(type, config))
		return SONDE_MIN_PERIOD_NS;
	if (type == SONDE_EVENT_HARDWARE && !(rare >> (config & 31) & 1))
		return SONDE_MIN_CYCLES;
	return of_cpu ? 1000 : 1;
}

#endif
