// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/perf/site.h"

#include "runtime/user/common/encoding.h"

/* Those of counters, and those of samplers. */
static VEC(const struct perf_sites *) families;

u64 perf_sites_need(u32 count)
{
	return count * (sizeof(struct perf_site) + cpu_event_need());
}

static struct cpu_event *cpu_event_of(const struct sonde_event *event)
{
	const struct perf_site *perf = (const struct perf_site *)event;
	const struct perf_sites *all = families.v[0];

	if (perf < all->v || perf >= all->v + all->n)
		all = families.v[1];
	return &all->events[perf - all->v];
}

/*
 * Pinned events that do not fit fail at once, if they are enabled. Unless a reader is to be woken
 * for each sample, Intel's driver lets precise ones pile up, and runs no program for them.
 */
static struct perf_event_attr describe(const struct sonde_event *event, u32 pmu)
{
	return (struct perf_event_attr){
		SONDE_EVENT_ATTR(event, pmu),
		.sample_type =
			PERF_SAMPLE_IP | (event->data ? PERF_SAMPLE_ADDR : 0) |
			(event->traits & SONDE_ENCODING_OPERATIONS ? PERF_SAMPLE_DATA_SRC : 0),
		.disabled = event->period && !event->of_cpu,
		.pinned = true,
		.wakeup_events = 1,
	};
}

static int open_event(struct sonde_event *event)
{
	struct cpu_event *cpus = cpu_event_of(event);

	for (u32 i = 0; i < event->n_pmus; i++)
		cpus->attrs[i] = describe(event, i);
	cpus->n_attrs = event->n_pmus;
	cpus->is_confined = event->traits & SONDE_ENCODING_CONFINED;
	cpus->is_interrupting = is_interrupting(event);
	return cpu_event_open(cpus);
}

static void close_event(struct sonde_event *event)
{
	cpu_event_close(cpu_event_of(event));
}

static void encode(const struct sonde_site *site, struct sonde_encoding *encoding)
{
	encoding_find(site, site_text(site->function), encoding);
}

static struct sonde_event_opener opener = {
	.encode = encode,
	.open = open_event,
	.close = close_event,
};

/* It may be a constant of the agent's. */
static int move_name_to_heap(struct sonde_event *event)
{
	size_t size = strlen(event->name) + 1;
	char *name = heap_alloc(size);

	if (!name)
		return source_fail(NULL, "not enough memory to arm the probes");
	event->name = memcpy(name, event->name, size);
	return 0;
}

static int open_site(struct perf_site *perf, struct cpu_event *cpus, const struct sonde_site *site)
{
	if (site->flags & SONDE_EVENT_SCOPED) {
		perf->filter = scope_prepare() ? NULL : process_filter_create(site);
		if (!perf->filter)
			return -1;
		heap_fix(perf->filter, sizeof(*perf->filter));
	}
	cpus->on = local_events_create();
	if (!cpus->on || !sonde_event_open(bpf_run, site, &opener, &perf->event))
		return -1;
	if (cpus->fds)
		perf->on = cpus->on;
	return perf->event.name ? move_name_to_heap(&perf->event) : 0;
}

int perf_sites_open(struct perf_sites *all, struct site_list sites)
{
	struct failure why;
	s64 hz;

	if (find_constant("hz", &hz, &why))
		return source_fail_with(NULL, &why);
	opener.tick_ns = (SONDE_SECOND + hz / 2) / hz;
	opener.why_forbidden = why_perf_is_forbidden();
	all->v = heap_alloc(sites.n * sizeof(*all->v));
	if (!all->v)
		return source_fail(NULL, "not enough memory to arm the probes");
	all->n = sites.n;
	all->events = arena_array(&bpf_arena, struct cpu_event, sites.n);
	vec_push(&bpf_arena, &families, all);
	vec_each(site, &sites)
		if (open_site(&all->v[site_index], &all->events[site_index], site))
			return -1;
	return 0;
}

static void report_sharing(const struct sonde_event *event, const struct cpu_event *cpus)
{
	char text[SONDE_EVENT_MESSAGE];
	u64 enabled, running;

	cpu_event_times(cpus, &enabled, &running);
	if (sonde_event_describe_share(event, enabled, running, text))
		sonde_run_report(bpf_run, SONDE_OK, NULL, text);
}

void perf_sites_close(struct perf_sites *all)
{
	for (u32 i = 0; i < all->n; i++) {
		if (all->events[i].fds && all->v[i].event.of_cpu)
			report_sharing(&all->v[i].event, &all->events[i]);
		cpu_event_close(&all->events[i]);
	}
}
