// SPDX-License-Identifier: GPL-2.0
/* Each event is tried out on the agent's own thread, beside those that came before it. */
#include "runtime/user/common/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/linux/pmu.h"
#include "runtime/user/common/encoding.h"
#include "runtime/user/common/space.h"

struct open_event {
	const struct sonde_event *event;
	int fd;
};

static struct {
	struct arena arena;
	struct inside_run *shared;
	struct pmus cores;
	VEC(struct open_event) open;
} trial;

int events_open(const struct perf_event_attr *attr, int tid, int cpu)
{
	long fd = syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

/* A thread keeps no descriptor of ours, so it must be able to read the CPU's counter itself. */
static int check_readable(int fd)
{
	struct perf_event_mmap_page *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
	bool readable;

	if (page == MAP_FAILED)
		return -errno;
	readable = page->cap_user_rdpmc;
	munmap(page, PAGE);
	return readable ? 0 : -EOPNOTSUPP;
}

/* A pinned event that finds no counter reads as empty. */
static int try_here(const struct sonde_event *event, u32 pmu)
{
	const struct perf_event_attr attr = { SONDE_EVENT_ATTR(event, pmu), .pinned = true };
	int fd = events_open(&attr, 0, -1);
	u64 count;

	if (fd < 0)
		return fd;
	vec_push(&trial.arena, &trial.open, { event, fd });
	if (!read(fd, &count, sizeof(count)))
		return -ENOSPC;
	return event->period ? 0 : check_readable(fd);
}

static bool find_cpus(const struct sonde_pmu_event *event, cpu_set_t *cpus)
{
	bool is_generic = event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
	u32 type = is_generic ? event->config >> PERF_PMU_TYPE_SHIFT : event->type;

	vec_each_ref(pmu, &trial.cores)
		if (pmu->type == type)
			return pmu_cpus(pmu, cpus);
	return false;
}

/* An event asks for a counter only while its thread runs on the right kind of core. */
static int try_on_pmu(const struct sonde_event *event, u32 pmu)
{
	cpu_set_t own, cpus;
	bool moved = find_cpus(&event->on[pmu], &cpus) &&
		     !sched_getaffinity(0, sizeof(own), &own) &&
		     !sched_setaffinity(0, sizeof(cpus), &cpus);
	int error = try_here(event, pmu);

	if (moved)
		sched_setaffinity(0, sizeof(own), &own);
	return error;
}

static void close_event(struct sonde_event *event)
{
	vec_each_ref(each, &trial.open)
		if (each->event == event)
			close_fd(&each->fd);
}

static int try_on_self(struct sonde_event *event)
{
	bool opened = false;
	int refusal = 0;

	for (u32 pmu = 0; pmu < event->n_pmus; pmu++) {
		int error = try_on_pmu(event, pmu);

		refusal = refusal ?: error;
		opened |= !error;
	}
	if (refusal)
		close_event(event);
	if (!opened || !refusal || refusal == -ENOSPC || refusal == -ENOMEM || refusal == -EMFILE)
		return refusal;
	return SONDE_EVENT_REFUSED;
}

/*
 * Depending on the CPU and the kernel, the registers in a precise sample are those of its
 * instruction, those of the later interrupt, or some of each. Its copy of the stack is the later
 * one.
 */
static int try_precise_with_stacks(struct sonde_event *event)
{
	int error = event->data ? try_on_self(event) : -EOPNOTSUPP;

	close_event(event);
	return error ?: SONDE_EVENT_NO_STACKS;
}

static int try_event(struct sonde_event *event)
{
	int error;

	if (!event->period && !event->of_cpu)
		return thread_counts(event) ? 0 : -ENOSYS;
	if (event->precision && space.uses & SONDE_USES_WALKS)
		error = try_precise_with_stacks(event);
	else
		error = try_on_self(event);
	/* A sandbox may pretend that there is no such system call. */
	return error == -EPERM || error == -ENOSYS ? -EACCES : error;
}

static void encode(const struct sonde_site *site, struct sonde_encoding *encoding)
{
	encoding_find(site, sonde_run_text(trial.shared->run, site->function), encoding);
	if (!trial.cores.n)
		pmus_of_cores(&trial.arena, &trial.cores);
}

/* Its name may be a constant of the agent's. */
static bool choose(const struct sonde_site *site, struct sonde_event *event)
{
	static struct sonde_event_opener opener = {
		.encode = encode,
		.open = try_event,
		.close = close_event,
		.tick_ns = NS_PER_JIFFY,
	};
	char *name;

	if (!sonde_event_open(trial.shared->run, site, &opener, event))
		return false;
	if (!event->name)
		return true;
	name = host_alloc(strlen(event->name) + 1, false);
	event->name = name ? memcpy(name, event->name, strlen(event->name) + 1) : NULL;
	return true;
}

static bool is_of_kind(const struct sonde_site *site, bool samples)
{
	return site_is(site, A_PERF_EVENT) && site_is(site, A_SAMPLE) == samples;
}

static bool choose_all(bool samples, struct events *events)
{
	struct sonde_run *run = trial.shared->run;
	u32 n_sites, count = 0;
	const struct sonde_site *sites = sonde_run_sites(run, &n_sites);

	for (u32 i = 0; i < n_sites; i++)
		count += is_of_kind(&sites[i], samples);
	if (!count)
		return true;
	events->v = host_alloc(count * sizeof(*events->v), true);
	if (!events->v || (!samples && count > SONDE_MAX_COUNTERS)) {
		sonde_run_report(run, SONDE_ERROR_ARMING, NULL, "there are too many perf events");
		return false;
	}
	for (u32 i = 0; i < n_sites; i++)
		if (is_of_kind(&sites[i], samples) && !choose(&sites[i], &events->v[events->n++]))
			return false;
	return true;
}

bool events_choose(struct inside_run *shared)
{
	bool chosen;

	trial.shared = shared;
	chosen = choose_all(false, &shared->counters) && choose_all(true, &shared->samplers);
	vec_each_ref(each, &trial.open)
		close_fd(&each->fd);
	arena_deinit(&trial.arena);
	return chosen;
}
