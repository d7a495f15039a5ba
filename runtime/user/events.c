// SPDX-License-Identifier: GPL-2.0
/* Each event is tried out on the agent's own thread, beside those that came before it. */
#include "runtime/user/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/vec.h"

static struct {
	struct arena arena;
	struct inside_run *shared;
	VEC(int) fds;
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
static int try_on_self(const struct sonde_event *event)
{
	const struct perf_event_attr attr = { SONDE_EVENT_ATTR(event), .pinned = true };
	int fd = events_open(&attr, 0, -1), error;
	u64 count;

	if (fd < 0)
		return fd;
	if (!read(fd, &count, sizeof(count)))
		error = -ENOSPC;
	else
		error = event->period ? 0 : check_readable(fd);
	if (error)
		close(fd);
	else
		vec_push(&trial.arena, &trial.fds, fd);
	return error;
}

static bool is_forbidden(int error)
{
	return error == -EACCES || error == -EPERM || error == -ENOSYS;
}

static int try_event(struct sonde_event *event)
{
	int error;

	if (!event->period && !event->of_cpu)
		return thread_counts(event) ? 0 : -ENOSYS;
	error = try_on_self(event);
	if (!is_forbidden(error))
		return error;
	if (!event->not_kernel || !sonde_event_is_clock(event->type, event->config))
		return -EACCES;
	trial.shared->samples_by_stops = true;
	return 0;
}

/* Its name may be a constant of the agent's. */
static bool choose(const struct sonde_site *site, struct sonde_event *event)
{
	static const struct sonde_event_opener opener = { try_event, NS_PER_JIFFY };
	char *name;

	if (!sonde_event_open(trial.shared->run, site, &opener, event))
		return false;
	if (!event->name)
		return true;
	name = host_alloc(strlen(event->name) + 1, false);
	event->name = name ? memcpy(name, event->name, strlen(event->name) + 1) : NULL;
	return true;
}

static bool choose_all(enum sonde_source source, struct events *events)
{
	struct sonde_run *run = trial.shared->run;
	u32 n_sites, count = 0;
	const struct sonde_site *sites = sonde_run_sites(run, &n_sites);

	for (u32 i = 0; i < n_sites; i++)
		count += sites[i].source == source;
	if (!count)
		return true;
	events->v = host_alloc(count * sizeof(*events->v), true);
	if (!events->v || (source == SONDE_SOURCE_COUNTER && count > SONDE_MAX_COUNTERS)) {
		sonde_run_report(run, SONDE_ERROR_ARMING, NULL, "there are too many perf events");
		return false;
	}
	for (u32 i = 0; i < n_sites; i++)
		if (sites[i].source == source && !choose(&sites[i], &events->v[events->n++]))
			return false;
	return true;
}

bool events_choose(struct inside_run *shared)
{
	bool chosen;

	trial.shared = shared;
	chosen = choose_all(SONDE_SOURCE_COUNTER, &shared->counters) &&
		 choose_all(SONDE_SOURCE_PERF, &shared->samplers);
	vec_each(fd, &trial.fds)
		close(fd);
	arena_deinit(&trial.arena);
	if (chosen && shared->samples_by_stops)
		sonde_run_report(shared->run, SONDE_OK, NULL,
				 "perf events are forbidden here, so each sample stops its thread "
				 "for a moment, as a signal would; to avoid that, set the sysctl "
				 "kernel.perf_event_paranoid to 2");
	return chosen;
}
