// SPDX-License-Identifier: GPL-2.0
/* Timers that interrupt every CPU, and show their handlers what it was doing. */
#include "runtime/abi/event.h"
#include "translator/providers/provider.h"

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct component *hz = point_component(point, "hz");
	struct site *site;

	if (hz && (hz->arg->number < 1 || hz->arg->number > SONDE_MAX_HZ)) {
		failure_set(why, "timer.profile.freq.hz(%lld) is out of range",
			    (long long)hz->arg->number);
		return remedy(why, "give a number from 1 to %lld", SONDE_MAX_HZ);
	}
	site = site_add(env, sites, point, SONDE_SOURCE_PERF);
	site->flags = hz ? 0 : SONDE_SITE_JIFFIES;
	site->function = "cpu-clock";
	site->param[SONDE_EVENT_TYPE] = SONDE_EVENT_SOFTWARE;
	site->param[SONDE_EVENT_CONFIG] = SONDE_CPU_CLOCK;
	site->param[SONDE_EVENT_PERIOD] = hz ? SONDE_SECOND / hz->arg->number : 1;
	return 0;
}

const struct provider profile_provider = {
	.forms = (const char *const[]){ "timer.profile{,.tick,.freq.hz(N)}", NULL },
	.source = SONDE_SOURCE_PERF,
	.resolve = resolve,
};
