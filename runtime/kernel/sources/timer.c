// SPDX-License-Identifier: GPL-2.0
/* Timer sites. Their handlers run in the timer interrupt. */
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <asm/irq_regs.h>

#include "runtime/core/host.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/hit.h"

/* Over a century, and safe to add to the clock. */
#define MAX_PERIOD_NS (KTIME_MAX / 2)

/* After a step of adding up shards, the CPU gets as much time for itself, within these. */
#define MIN_PAUSE_NS (20 * NSEC_PER_USEC)
#define MAX_PAUSE_NS NSEC_PER_MSEC

struct site_timer {
	struct hrtimer hrtimer;
	const struct sonde_site *site;
	ktime_t due;
	struct list_head link; /* in waiting, or empty */
};

static struct site_timer *timers;
static u32 n_timers;
static bool disarming;

/*
 * The timer whose shards are being added up, and those that have come due since, which must not
 * overtake it. All timers are on one CPU, and move together if that goes offline.
 */
static LIST_HEAD(waiting);

/* Interrupts must be off. */
static ktime_t next_period(const struct sonde_site *site)
{
	u64 period = sonde_timer_interval(hit_cpu(), site);

	if (site->flags & SONDE_SITE_JIFFIES)
		period = min_t(u64, period, MAX_PERIOD_NS / TICK_NSEC) * TICK_NSEC;
	return clamp_t(u64, period, SONDE_MIN_PERIOD_NS, MAX_PERIOD_NS);
}

static void pause_timer(struct hrtimer *hrtimer)
{
	ktime_t now = ktime_get(), taken = now - hrtimer_get_expires(hrtimer);

	hrtimer_set_expires(hrtimer, now + clamp_t(s64, taken, MIN_PAUSE_NS, MAX_PAUSE_NS));
}

/* Returns false, with the timer set to try again, if its handler cannot run yet. */
static bool take_turn(struct site_timer *timer)
{
	struct hrtimer *hrtimer = &timer->hrtimer;

	if (list_empty(&timer->link)) {
		timer->due = hrtimer_get_expires(hrtimer);
		list_add_tail(&timer->link, &waiting);
	}
	if (!list_is_first(&timer->link, &waiting)) {
		hrtimer_set_expires(
			hrtimer, hrtimer_get_expires(&list_prev_entry(timer, link)->hrtimer) + 1);
		return false;
	}
	if (!sonde_hit_is_ready(hit_cpu(), timer->site)) {
		pause_timer(hrtimer);
		return false;
	}
	list_del_init(&timer->link);
	hrtimer_set_expires(hrtimer, timer->due);
	return true;
}

static enum hrtimer_restart on_expiry(struct hrtimer *hrtimer)
{
	struct site_timer *timer = container_of(hrtimer, struct site_timer, hrtimer);
	struct sonde_hit hit = { .site = timer->site };
	unsigned long flags;

	/* One that waited for a timer which has been cancelled would be due for ever. */
	if (READ_ONCE(disarming))
		return HRTIMER_NORESTART;
	flags = hit_begin(&hit, get_irq_regs());
	if (take_turn(timer)) {
		sonde_hit(hit_cpu(), &hit);
		/* Periods are counted from when the timer was due, so lateness does not add up. */
		hrtimer_forward_now(hrtimer, next_period(timer->site));
	}
	hit_end(flags);
	return HRTIMER_RESTART;
}

static void start_timer(struct site_timer *timer, const struct sonde_site *site, ktime_t start)
{
	ktime_t period;

	local_irq_disable();
	period = next_period(site);
	local_irq_enable();
	timer->site = site;
	INIT_LIST_HEAD(&timer->link);
	hrtimer_setup(&timer->hrtimer, on_expiry, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	/* Timers that share a CPU fire in the order in which they are due. */
	hrtimer_start(&timer->hrtimer, start + period, HRTIMER_MODE_ABS_PINNED_HARD);
}

static int arm_timers(const struct sonde_site **sites, u32 count)
{
	ktime_t start;

	timers = host_alloc(count * sizeof(*timers), true);
	if (!timers)
		return -ENOMEM;
	migrate_disable();
	start = ktime_get();
	/* A nanosecond apart, so that those which are due together fire in row order. */
	for (; n_timers < count; n_timers++)
		start_timer(&timers[n_timers], sites[n_timers], start + n_timers);
	migrate_enable();
	return 0;
}

static void disarm_timers(void)
{
	WRITE_ONCE(disarming, true);
	for (u32 i = 0; i < n_timers; i++)
		hrtimer_cancel(&timers[i].hrtimer);
	kvfree(timers);
}

const struct event_source timer_source = {
	.id = SONDE_SOURCE_TIMER,
	.arm = arm_timers,
	.disarm = disarm_timers,
};
