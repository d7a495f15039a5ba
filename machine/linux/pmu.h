/* SPDX-License-Identifier: GPL-2.0 */
/* This machine's performance monitoring units, as the kernel describes them in sysfs. */
#ifndef SONDE_MACHINE_LINUX_PMU_H
#define SONDE_MACHINE_LINUX_PMU_H

#include <sched.h>

#include "lib/failure.h"
#include "lib/vec.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define PMU_CONFIGS 3 /* config, config1 and config2 */

struct pmu {
	const char *name;
	uint32_t type; /* may differ from one boot to the next */
};

struct pmus {
	VEC_FIELDS(struct pmu);
};

bool pmu_find(const char *name, struct pmu *pmu);
/* Appends the PMU of each kind of core, in order of type. A hybrid CPU has several. */
void pmus_of_cores(struct arena *arena, struct pmus *pmus);
/* Returns false if the PMU does not keep to some of the CPUs. */
bool pmu_cpus(const struct pmu *pmu, cpu_set_t *cpus);

void pmu_list_events(struct arena *arena, const struct pmu *pmu, struct strings *names);
bool pmu_has_event(const struct pmu *pmu, const char *name);
/* Applies terms with commas between them: an event's name, FIELD=NUMBER, or FIELD for FIELD=1. */
int pmu_encode(const struct pmu *pmu, const char *terms, uint64_t configs[PMU_CONFIGS],
	       struct failure *why);

/* The parts of an event's name, which is EVENT or PMU/EVENT/, and may end in :u or :k. */
struct event_name {
	const char *pmu; /* or NULL */
	const char *event;
	char mode; /* or 0 */
};

struct event_name event_name_split(struct arena *arena, const char *name);

#endif
