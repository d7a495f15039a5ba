// SPDX-License-Identifier: GPL-2.0
/* Periodic timers. */
#include "translator/providers/provider.h"

#define MAX_PERIOD_NS (365LL * 24 * 3600 * SONDE_SECOND)
#define MAX_JIFFIES 1000000LL

/* Each unit is known by its first letter. */
static int64_t unit_ns(const char *name)
{
	switch (name[0]) {
	case 's':
		return SONDE_SECOND;
	case 'm':
		return 1000000;
	case 'u':
		return 1000;
	default:
		return 1;
	}
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct component *randomize = point_component(point, "randomize");
	const char *unit = point->components.v[1].name;
	int64_t count = point->components.v[1].arg->number, scale = unit_ns(unit);
	int64_t spread = randomize ? randomize->arg->number : 0;
	int64_t least = (SONDE_MIN_PERIOD_NS + scale - 1) / scale, most = MAX_PERIOD_NS / scale;
	bool jiffies = streq(unit, "jiffies"), hertz = streq(unit, "hz");
	struct site *site;

	if (jiffies || hertz) {
		least = 1;
		most = jiffies ? MAX_JIFFIES : SONDE_SECOND / SONDE_MIN_PERIOD_NS;
	}
	if (count < least || count > most) {
		failure_set(why, "timer.%s(%lld) is out of range", unit, (long long)count);
		return remedy(why, "give a number from %lld to %lld", (long long)least,
			      (long long)most);
	}
	if (spread < 0 || spread >= count) {
		failure_set(why, "randomize(%lld) does not fit the timer's period",
			    (long long)spread);
		return remedy(why, "give a number from 0 to %lld", (long long)count - 1);
	}
	site = site_add(env, sites, point, SONDE_SOURCE_TIMER);
	site->flags = jiffies ? SONDE_SITE_JIFFIES : 0;
	site->param[0] = hertz ? SONDE_SECOND / count : count * scale;
	site->param[1] = spread * scale;
	return 0;
}

const struct provider timer_provider = {
	.forms =
		(const char *const[]){
			"timer.{s,sec,ms,msec,us,usec,ns,nsec,jiffies}(N){,.randomize(N)}",
			"timer.hz(N)",
			NULL,
		},
	.source = SONDE_SOURCE_TIMER,
	.resolve = resolve,
};
