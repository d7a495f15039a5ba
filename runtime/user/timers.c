// SPDX-License-Identifier: GPL-2.0
/* Timer sites. One thread fires them all, in the order in which they fall due. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "runtime/core/host.h"
#include "runtime/user/user.h"

/* Hits that are late by less than this are made up for, so that counts hold on a busy machine. */
#define MAX_LAG_NS (SONDE_SECOND / 2)

/* Longer than any run, and short enough to add to a time. */
#define FOREVER_NS (UINT64_MAX / 4)

struct timer {
	const struct sonde_site *site;
	u64 due;
};

static struct sonde_run *timed_run;
static struct sonde_cpu *cpu;
static struct timer *timers;
static u32 n_timers;
static pthread_t thread;
static sem_t stop;
/* Input sites fire in the thread of the run, and share the one CPU with the timers. */
static pthread_mutex_t cpu_lock = PTHREAD_MUTEX_INITIALIZER;

static u64 interval_ns(const struct sonde_site *site)
{
	u64 unit = site->flags & SONDE_SITE_JIFFIES ? NS_PER_JIFFY : 1;
	u64 interval = sonde_timer_interval(cpu, site) ?: 1;

	return interval < FOREVER_NS / unit ? interval * unit : FOREVER_NS;
}

/* Counts from when the last hit was due, not from when it came, so that no delay adds up. */
static void advance(struct timer *timer)
{
	u64 interval = interval_ns(timer->site), now = host_now_ns();

	timer->due += interval;
	if (timer->due + MAX_LAG_NS >= now)
		return;
	sonde_run_lose(timed_run, SONDE_LOST_TICKS, (now - timer->due) / interval);
	timer->due += (now - timer->due) / interval * interval;
}

static struct timer *earliest(void)
{
	struct timer *first = timers;

	for (struct timer *timer = timers; timer < timers + n_timers; timer++)
		if (timer->due < first->due)
			first = timer;
	return first;
}

/* Returns false when the timers are to stop. */
static bool sleep_until(u64 due)
{
	struct timespec deadline = timespec_of(due);

	while (host_now_ns() < due)
		if (!sem_clockwait(&stop, CLOCK_MONOTONIC, &deadline))
			return false;
	return sem_trywait(&stop) != 0;
}

static void fire(const struct sonde_hit *hit)
{
	while (!sonde_hit_is_ready(cpu, hit->site))
		;
	sonde_hit(cpu, hit);
}

static void *fire_timers(void *unused)
{
	struct sonde_hit hit = { .stack_end = host_stack_end() };

	prctl(PR_SET_TIMERSLACK, 1UL);
	for (;;) {
		struct timer *timer = earliest();

		if (!sleep_until(timer->due))
			return unused;
		hit.site = timer->site;
		pthread_mutex_lock(&cpu_lock);
		fire(&hit);
		advance(timer);
		pthread_mutex_unlock(&cpu_lock);
	}
}

void host_hit(const struct sonde_site *site, void *data)
{
	struct sonde_hit hit = { .site = site, .entry = data, .stack_end = host_stack_end() };

	pthread_mutex_lock(&cpu_lock);
	fire(&hit);
	pthread_mutex_unlock(&cpu_lock);
}

int timers_start(struct sonde_run *run)
{
	u32 count;
	const struct sonde_site *sites = sonde_run_sites(run, &count);
	u64 now = host_now_ns();
	int error;

	timed_run = run;
	cpu = sonde_run_cpu(run, CPU_OF_TIMERS);
	timers = calloc(count ?: 1, sizeof(*timers));
	if (!timers)
		return ENOMEM;
	n_timers = 0;
	for (const struct sonde_site *site = sites; site < sites + count; site++)
		if (site->source == SONDE_SOURCE_TIMER)
			timers[n_timers++] = (struct timer){ site, now + interval_ns(site) };
	sem_init(&stop, 0, 0);
	error = n_timers ? pthread_create(&thread, NULL, fire_timers, NULL) : 0;
	if (error)
		free(timers);
	return error;
}

void timers_stop(void)
{
	sem_post(&stop);
	if (n_timers)
		pthread_join(thread, NULL);
	sem_destroy(&stop);
	free(timers);
}
