// SPDX-License-Identifier: GPL-2.0
/* The library's tables take milliseconds to relocate, so it is loaded only once a name needs it. */
#include "translator/providers/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#define LIBRARY "libpfm.so.4"
#define PFM(function) ((typeof(pfm_##function) *)dlsym(library, "pfm_" #function))

static void *library;

static bool load(void)
{
	library = library ?: dlopen(LIBRARY, RTLD_LAZY);
	return library && PFM(initialize)() == PFM_SUCCESS;
}

int pfm_find(const char *name, struct perf_event *event, struct failure *why)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
	int error;

	if (!load())
		return fail(why, "unknown event '%s'; the CPU's own need " LIBRARY, name);
	error = strchr(name, ',') ? PFM_ERR_NOTFOUND :
				    PFM(get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3,
							       PFM_OS_PERF_EVENT, &request);
	if (error == PFM_ERR_NOTFOUND)
		return fail(why, "unknown event '%s'", name);
	if (error)
		return fail(why, "cannot use the event '%s': %s", name, PFM(strerror)(error));
	event->type = attr.type;
	event->config = attr.config;
	event->config1 = attr.config1;
	event->flags |= (attr.exclude_user ? SONDE_EVENT_NOT_USER : 0) |
			(attr.exclude_kernel ? SONDE_EVENT_NOT_KERNEL : 0);
	return 0;
}

static void suggest_event(struct arena *arena, int index, struct suggestions *near)
{
	pfm_event_info_t event = { .size = sizeof(event) };

	if (PFM(get_event_info)(index, PFM_OS_NONE, &event))
		return;
	if (!strchr(near->wanted, ':') && strcasecmp(near->wanted, event.name) != 0) {
		suggest(near, event.name);
		return;
	}
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (!PFM(get_event_attr_info)(index, i, PFM_OS_NONE, &mask) &&
		    mask.type == PFM_ATTR_UMASK)
			suggest(near, arena_printf(arena, "%s:%s", event.name, mask.name));
	}
}

void pfm_suggest(struct arena *arena, struct suggestions *near)
{
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX && load(); id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (PFM(get_pmu_info)(id, &pmu) || !pmu.is_present || pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int i = pmu.first_event; i >= 0; i = PFM(get_event_next)(i))
			suggest_event(arena, i, near);
	}
}
