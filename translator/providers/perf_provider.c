// SPDX-License-Identifier: GPL-2.0
/* Perf events: sampled, or counted for @perf() to read. */
#include <inttypes.h>

#include "translator/providers/perf_events.h"
#include "translator/providers/process_files.h"

#define DEFAULT_PERIOD 1000000

static int find_event(struct arena *arena, const struct point *point, struct perf_event *event,
		      struct failure *why)
{
	const struct component *name = point_component(point, "event");

	if (name)
		return perf_event_named(arena, name->arg->text, event, why);
	return perf_event_numbered(arena, point_component(point, "type")->arg->number,
				   point_component(point, "config")->arg->number, event, why);
}

static int set_frequency(struct site *site, int64_t hz, struct failure *why)
{
	site->flags |= SONDE_EVENT_FREQUENCY;
	site->param[SONDE_EVENT_PERIOD] = hz;
	if (hz >= 1 && hz <= SONDE_MAX_HZ)
		return 0;
	return fail(why, "%" PRId64 " samples a second %s; the frequency can be from 1 to %lld", hz,
		    hz < 1 ? "are none" : "would swamp the machine", SONDE_MAX_HZ);
}

static int set_period(struct site *site, const struct perf_event *event, int64_t period,
		      struct failure *why)
{
	int64_t least = (int64_t)sonde_event_min_period(event->type, event->config,
							event->flags & SONDE_EVENT_OF_CPU);
	bool is_clock = sonde_event_is_clock(event->type, event->config);

	site->param[SONDE_EVENT_PERIOD] = period;
	if (period >= least)
		return 0;
	return fail(why,
		    "a sample for every %" PRId64 " %s%s would swamp the machine; "
		    "the period must be at least %" PRId64,
		    period, is_clock ? "ns of " : "", event->name, least);
}

static int set_rate(struct site *site, const struct point *point, const struct perf_event *event,
		    struct failure *why)
{
	const struct component *hz = point_component(point, "hz");
	const struct component *sample = point_component(point, "sample");

	if (hz)
		return set_frequency(site, hz->arg->number, why);
	return set_period(site, event, sample ? sample->arg->number : DEFAULT_PERIOD, why);
}

static int confine(struct provider_env *env, const struct point *point, struct site *site,
		   struct failure *why)
{
	const struct node *arg = point_component(point, "process")->arg;
	int pid = process_point_pid(point, why);
	struct process_files files = {};

	site->flags |= SONDE_EVENT_SCOPED;
	site->param[SONDE_PARAM_PID] = pid;
	if (!arg || pid)
		return MIN(pid, 0);
	if (process_files_find(env, point, NULL, &files, why))
		return -1;
	if (files.n > 1 || files.v->object->is_library) {
		failure_set(why, "'%s' is %s", arg->text,
			    files.n > 1 ? "more than one program" : "a library");
		return remedy(why, "name one program, or leave the path out");
	}
	site->symbol = files.v->object->path;
	return 0;
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct component *counter = point_component(point, "counter");
	struct perf_event event;
	struct site *site;

	if (find_event(env->arena, point, &event, why))
		return -1;
	site = site_add(env, sites, point, counter ? SONDE_SOURCE_COUNTER : SONDE_SOURCE_PERF);
	site->flags = event.flags & ~(counter ? SONDE_EVENT_DATA | SONDE_EVENT_ANY_WAY : 0);
	site->function = event.name;
	site->offset = event.config1;
	site->param[SONDE_EVENT_TYPE] = event.type;
	site->param[SONDE_EVENT_CONFIG] = (int64_t)event.config;
	site->counter = counter ? counter->arg->text : NULL;
	if (point_component(point, "process") && confine(env, point, site, why))
		return -1;
	return counter ? 0 : set_rate(site, point, &event, why);
}

#define EVENT "perf.{type(N).config(N),event(S)}"
#define USE "{sample(N),hz(N),counter(S)}"

static const char *const forms[] = {
	EVENT "{,." USE "}{,." PROCESS_FORMS "}",
	EVENT "." PROCESS_FORMS "." USE,
	NULL,
};

const struct provider perf_provider = {
	.forms = forms,
	.source = SONDE_SOURCE_PERF,
	.resolve = resolve,
};
