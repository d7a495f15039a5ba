// SPDX-License-Identifier: GPL-2.0
/* Timer sites. The run's thread fires them all, in the order in which they fall due. */
#include "runtime/bpf/sources/source.h"

/* Hits that are late by less than this are made up for, so that counts hold on a busy machine. */
#define MAX_LAG_NS (SONDE_SECOND / 2)
/* Longer than any run, and short enough to add to a time. */
#define FOREVER_NS (U64_MAX / 4)

struct timer {
	const struct sonde_site *site;
	u64 due;
};

static VEC(struct timer) timers;
static s64 hz;

static u64 interval_ns(const struct sonde_site *site)
{
	u64 unit = site->flags & SONDE_SITE_JIFFIES ? SONDE_SECOND / hz : 1;
	u64 interval = sonde_timer_interval(own_cpu(bpf_run), site);

	return interval < FOREVER_NS / unit ? MAX(interval * unit, SONDE_MIN_PERIOD_NS) :
					      FOREVER_NS;
}

static int prepare_timers(struct site_list sites)
{
	struct failure why;

	vec_each(site, &sites)
		vec_push(&bpf_arena, &timers, (struct timer){ .site = site });
	return find_constant("hz", &hz, &why) ? source_fail_with(NULL, &why) : 0;
}

static void start_timers(void)
{
	u64 now = host_now_ns();

	vec_each_ref(timer, &timers)
		timer->due = now + interval_ns(timer->site);
}

static struct timer *earliest(void)
{
	struct timer *first = timers.v;

	vec_each_ref(timer, &timers)
		if (timer->due < first->due)
			first = timer;
	return first;
}

/* Periods count from when the last hit was due, so that no delay adds up. */
static u64 fire_timer(void)
{
	struct timer *timer = earliest();
	u64 interval, now;

	if (timer->due > host_now_ns())
		return timer->due;
	call_live_site(timer->site);
	interval = interval_ns(timer->site);
	now = host_now_ns();
	timer->due += interval;
	if (timer->due + MAX_LAG_NS < now) {
		sonde_run_lose(bpf_run, SONDE_LOST_TICKS, (now - timer->due) / interval);
		timer->due += (now - timer->due) / interval * interval;
	}
	return earliest()->due;
}

const struct event_source timer_source = {
	.id = SONDE_SOURCE_TIMER,
	.prepare = prepare_timers,
	.start = start_timers,
	.poll = fire_timer,
};
