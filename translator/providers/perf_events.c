// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/perf_events.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "machine/linux/pmu.h"
#include "translator/providers/pfm.h"

#define HARDWARE(name, config)                                   \
	{                                                        \
		name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config \
	}
#define SOFTWARE(name, config)                                   \
	{                                                        \
		name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config \
	}
#define CACHE(name, cache, operation, result)                                                   \
	{                                                                                       \
		name, PERF_TYPE_HW_CACHE,                                                       \
			PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				PERF_COUNT_HW_CACHE_RESULT_##result << 16                       \
	}
#define CACHES(name, cache)                                                                       \
	CACHE(name "-loads", cache, READ, ACCESS), CACHE(name "-load-misses", cache, READ, MISS), \
		CACHE(name "-stores", cache, WRITE, ACCESS),                                      \
		CACHE(name "-store-misses", cache, WRITE, MISS),                                  \
		CACHE(name "-prefetches", cache, PREFETCH, ACCESS),                               \
		CACHE(name "-prefetch-misses", cache, PREFETCH, MISS)

/* As perf(1) spells them. Of two names for one event, the first is shown. */
static const struct generic_event {
	const char *name;
	uint32_t type;
	uint32_t config;
} generic_events[] = {
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("task-clock", TASK_CLOCK),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("faults", PAGE_FAULTS),
	SOFTWARE("context-switches", CONTEXT_SWITCHES),
	SOFTWARE("cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
	SOFTWARE("migrations", CPU_MIGRATIONS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", EMULATION_FAULTS),
	CACHES("L1-dcache", L1D),
	CACHES("L1-icache", L1I),
	CACHES("LLC", LL),
	CACHES("dTLB", DTLB),
	CACHES("iTLB", ITLB),
	CACHES("branch", BPU),
	CACHES("node", NODE),
};

/* Names of our own, each for the first of some events that this CPU has. */
static const struct purpose {
	const char *name;
	uint32_t flags;
	const char *candidates[3];
} purposes[] = {
	{ "cpu-time", SONDE_EVENT_ANY_WAY, { "cycles" } },
	{ "mem-loads",
	  SONDE_EVENT_DATA | SONDE_EVENT_ANY_WAY,
	  { "MEM_INST_RETIRED:ALL_LOADS", "MEM_UOPS_RETIRED:ALL_LOADS" } },
	{ "mem-stores",
	  SONDE_EVENT_DATA | SONDE_EVENT_NO_SPARE,
	  { "MEM_INST_RETIRED:ALL_STORES", "MEM_UOPS_RETIRED:ALL_STORES" } },
};

static bool is_fault(const struct perf_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == SONDE_PAGE_FAULTS || event->config == SONDE_MINOR_FAULTS ||
		event->config == SONDE_MAJOR_FAULTS);
}

static int classify(struct perf_event *event, struct failure *why)
{
	if (event->type == PERF_TYPE_TRACEPOINT || event->type == PERF_TYPE_BREAKPOINT) {
		bool traces = event->type == PERF_TYPE_TRACEPOINT;

		failure_set(why, "%s have probe points of their own",
			    traces ? "tracepoints" : "breakpoints");
		return remedy(why, "use %s", traces ? "kernel.trace(\"NAME\")" : "kernel.data()");
	}
	if (event->type != PERF_TYPE_SOFTWARE)
		event->flags |= SONDE_EVENT_OF_CPU;
	if (is_fault(event))
		event->flags |= SONDE_EVENT_DATA;
	return 0;
}

static bool find_generic(const char *name, struct perf_event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		const struct generic_event *known = &generic_events[i];

		if (strcasecmp(name, known->name) != 0)
			continue;
		event->type = known->type;
		event->config = known->config;
		return true;
	}
	return false;
}

static bool find_purpose(const char *name, struct perf_event *event)
{
	struct failure ignored;

	for (const struct purpose *row = purposes; row < purposes + ARRAY_SIZE(purposes); row++) {
		const char *const *candidate = row->candidates;

		if (!streq(name, row->name))
			continue;
		while (*candidate && !find_generic(*candidate, event) &&
		       pfm_find(*candidate, event, &ignored))
			candidate++;
		if (!*candidate)
			event->type = SONDE_EVENT_UNKNOWN;
		else if (!(row->flags & SONDE_EVENT_DATA))
			event->name = *candidate;
		event->flags |= row->flags;
		return true;
	}
	return false;
}

static struct strings list_sysfs_events(struct arena *arena)
{
	struct strings names = {};
	struct pmus cores = {};

	pmus_of_cores(arena, &cores);
	vec_each_ref(pmu, &cores)
		pmu_list_events(arena, pmu, &names);
	return names;
}

/* The numbers are looked up where the script runs, since they can change with each boot. */
static bool find_in_sysfs(struct arena *arena, const char *name, struct perf_event *event)
{
	struct strings names = list_sysfs_events(arena);

	vec_each(known, &names) {
		if (!streq(name, known))
			continue;
		event->type = SONDE_EVENT_UNKNOWN;
		return true;
	}
	return false;
}

/* For PMU/NAME/. What is neither generic nor libpfm4's is left to sysfs, where the script runs. */
static int find_on_pmu(struct arena *arena, const char *name, struct perf_event *event,
		       struct failure *why)
{
	const char *first_term = arena_strndup(arena, name, strcspn(name, ","));

	event->type = SONDE_EVENT_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(purposes); i++)
		if (streq(first_term, purposes[i].name) && purposes[i].flags & SONDE_EVENT_DATA)
			event->flags |= SONDE_EVENT_DATA;
	if (!(event->flags & SONDE_EVENT_DATA) && !find_generic(name, event) &&
	    !find_in_sysfs(arena, name, event))
		pfm_find(name, event, why);
	if (event->type == PERF_TYPE_SOFTWARE)
		return fail(why, "the kernel counts %s, not a PMU; name it without one", name);
	return classify(event, why);
}

static int suggest_events(struct arena *arena, const char *name, struct failure *why)
{
	struct strings in_sysfs = list_sysfs_events(arena);
	struct suggestions near = { .wanted = name };

	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++)
		suggest(&near, generic_events[i].name);
	for (size_t i = 0; i < ARRAY_SIZE(purposes); i++)
		suggest(&near, purposes[i].name);
	vec_each(known, &in_sysfs)
		suggest(&near, known);
	pfm_suggest(arena, &near);
	return remedy(
		why, "%s",
		suggestions_text(&near, arena) ?:
			"give a name such as cycles, cache-misses or page-faults, or one that "
			"sysfs or libpfm4 has for this CPU");
}

int perf_event_named(struct arena *arena, const char *name, struct perf_event *event,
		     struct failure *why)
{
	struct event_name parts = event_name_split(arena, name);

	*event = (struct perf_event){ .name = name };
	if (parts.mode)
		event->flags = parts.mode == 'u' ? SONDE_EVENT_NOT_KERNEL : SONDE_EVENT_NOT_USER;
	name = parts.event;
	if (parts.pmu)
		return find_on_pmu(arena, name, event, why);
	if (!find_generic(name, event) && !find_purpose(name, event) &&
	    !find_in_sysfs(arena, name, event) && pfm_find(name, event, why))
		return suggest_events(arena, name, why);
	return classify(event, why);
}

int perf_event_numbered(struct arena *arena, int64_t type, uint64_t config,
			struct perf_event *event, struct failure *why)
{
	if (type < 0 || type > INT32_MAX)
		return fail(why, "there are no perf events of type %" PRId64, type);
	*event = (struct perf_event){ .type = type, .config = config };
	for (size_t i = 0; i < ARRAY_SIZE(generic_events) && !event->name; i++)
		if (generic_events[i].type == type && generic_events[i].config == config)
			event->name = generic_events[i].name;
	if (!event->name)
		event->name = arena_printf(arena, "%" PRId64 ":%#" PRIx64, type, config);
	return classify(event, why);
}
