// SPDX-License-Identifier: GPL-2.0
/* Timers that reach threads which are not running. */
#include "runtime/abi/event.h"
#include "translator/providers/provider.h"

#define NS_PER_MS 1000000
#define LEAST_ROUND_MS 10
#define LONGEST_ROUND_MS (24 * 3600 * 1000)

static int check_range(const char *point, int64_t value, int64_t least, int64_t most,
		       struct failure *why)
{
	if (value >= least && value <= most)
		return 0;
	failure_set(why, "%s(%lld) is out of range", point, (long long)value);
	return remedy(why, "give a number from %lld to %lld", (long long)least, (long long)most);
}

static int resolve_wall(struct provider_env *env, const struct point *point, struct sites *sites,
			struct failure *why)
{
	int64_t hz = point_component(point, "hz")->arg->number;
	struct site *site;

	if (check_range("timer.wall.hz", hz, 1, SONDE_MAX_HZ, why))
		return -1;
	site = site_add(env, sites, point, SONDE_SOURCE_WALL);
	site->function = "cpu-clock";
	site->param[SONDE_EVENT_TYPE] = SONDE_EVENT_SOFTWARE;
	site->param[SONDE_EVENT_CONFIG] = SONDE_CPU_CLOCK;
	site->param[SONDE_EVENT_PERIOD] = SONDE_SECOND / hz;
	return 0;
}

const struct provider wall_provider = {
	.forms = (const char *const[]){ "timer.wall.hz(N)", NULL },
	.source = SONDE_SOURCE_WALL,
	.resolve = resolve_wall,
};

static int resolve_waiting(struct provider_env *env, const struct point *point, struct sites *sites,
			   struct failure *why)
{
	const struct component *ms = point_component(point, "ms");

	if (ms &&
	    check_range("timer.waiting.ms", ms->arg->number, LEAST_ROUND_MS, LONGEST_ROUND_MS, why))
		return -1;
	site_add(env, sites, point, SONDE_SOURCE_WAITING)->param[0] =
		ms ? ms->arg->number * NS_PER_MS : 0;
	return 0;
}

const struct provider waiting_provider = {
	.forms = (const char *const[]){ "timer.waiting{,.ms(N)}", NULL },
	.source = SONDE_SOURCE_WAITING,
	.resolve = resolve_waiting,
};
