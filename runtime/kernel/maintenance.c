// SPDX-License-Identifier: GPL-2.0
/*
 * Handlers wake nobody, so a timer looks whether the pool needs work, and wakes a thread for it.
 * There are two such pairs on different CPUs, since a flood of hits may keep one CPU from taking
 * interrupts. The threads are real-time ones, so that a busy program cannot starve them.
 */
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/oom.h>
#include <linux/sched/isolation.h>

#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/maintenance.h"

#define N_KEEPERS 2
#define POLL_NS (4 * NSEC_PER_MSEC)
/* For one that shares its CPU with the first, and only waits for another to come online. */
#define IDLE_POLL_NS (100 * NSEC_PER_MSEC)
/* A thread sleeps after this long, even if there is more to do. */
#define SHIFT_NS (4 * NSEC_PER_MSEC)

/* Arrays that take this share of the machine are given up before a process is killed. */
#define LARGE_SHARE 16

struct keeper {
	struct task_struct *thread;
	struct hrtimer timer;
	bool is_due;
};

static struct keeper keepers[N_KEEPERS];
static bool may_give_up;

/* The first CPUs that are online and not isolated, or the last of them if there are too few. */
static unsigned int home_of(const struct keeper *keeper)
{
	unsigned int cpu, home = cpumask_first(cpu_online_mask), to_skip = keeper - keepers;

	for_each_online_cpu(cpu) {
		if (!housekeeping_cpu(cpu, HK_TYPE_DOMAIN) || !housekeeping_cpu(cpu, HK_TYPE_TIMER))
			continue;
		home = cpu;
		if (!to_skip--)
			break;
	}
	return home;
}

static u64 poll_period(const struct keeper *keeper)
{
	return keeper != keepers && home_of(keeper) == home_of(keepers) ? IDLE_POLL_NS : POLL_NS;
}

static enum hrtimer_restart look_for_work(struct hrtimer *timer)
{
	struct keeper *keeper = container_of(timer, struct keeper, timer);

	if (sonde_run_needs_maintenance(armed_run) || home_of(keeper) != smp_processor_id()) {
		WRITE_ONCE(keeper->is_due, true);
		wake_up_process(keeper->thread);
		return HRTIMER_NORESTART;
	}
	hrtimer_forward_now(timer, poll_period(keeper));
	return HRTIMER_RESTART;
}

static bool tidy(void)
{
	unsigned long flags;
	bool stepped;

	local_irq_save(flags);
	stepped = sonde_cpu_tidy(hit_cpu());
	local_irq_restore(flags);
	return stepped;
}

static void work_a_shift(void)
{
	ktime_t end = ktime_get() + SHIFT_NS;

	while (sonde_run_is_live(armed_run) && (sonde_run_top_up(armed_run) || tidy()) &&
	       ktime_get() < end)
		cond_resched();
}

/* Returns false if the thread is to stop. */
static bool await_work(struct keeper *keeper)
{
	WRITE_ONCE(keeper->is_due, false);
	hrtimer_start(&keeper->timer, POLL_NS, HRTIMER_MODE_REL_PINNED_HARD);
	for (;;) {
		set_current_state(TASK_IDLE);
		if (READ_ONCE(keeper->is_due) || kthread_should_stop())
			break;
		schedule();
	}
	__set_current_state(TASK_RUNNING);
	/* While its function runs, a timer could not be started on another CPU. */
	hrtimer_cancel(&keeper->timer);
	return !kthread_should_stop();
}

static int keep(void *data)
{
	struct keeper *keeper = data;

	do {
		set_cpus_allowed_ptr(current, cpumask_of(home_of(keeper)));
		work_a_shift();
	} while (await_work(keeper));
	return 0;
}

/* The kernel kills nothing if this has freed some pages. */
static int on_out_of_memory(struct notifier_block *block, unsigned long unused, void *pages)
{
	u64 large = (u64)(totalram_pages() / LARGE_SHARE) << PAGE_SHIFT, freed;

	if (*(unsigned long *)pages)
		return NOTIFY_DONE;
	freed = sonde_run_shrink(armed_run);
	if (!freed && READ_ONCE(may_give_up) && sonde_run_give_up(armed_run, large)) {
		/* Handlers run with interrupts off. */
		synchronize_rcu();
		freed = sonde_run_free_pool(armed_run);
	}
	*(unsigned long *)pages += freed >> PAGE_SHIFT;
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = { .notifier_call = on_out_of_memory };

int maintenance_init(void)
{
	if (!sonde_run_has_pool(armed_run))
		return 0;
	for (int i = 0; i < N_KEEPERS; i++) {
		struct keeper *keeper = &keepers[i];
		struct task_struct *thread = kthread_create(keep, keeper, "sonde/%d", i);

		if (IS_ERR(thread))
			return PTR_ERR(thread);
		keeper->thread = thread;
		hrtimer_setup(&keeper->timer, look_for_work, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_HARD);
		sched_set_fifo(thread);
		wake_up_process(thread);
	}
	return register_oom_notifier(&oom_notifier);
}

void maintenance_start(void)
{
	WRITE_ONCE(may_give_up, true);
}

void maintenance_deinit(void)
{
	unregister_oom_notifier(&oom_notifier);
	for (int i = 0; i < N_KEEPERS; i++)
		if (keepers[i].thread)
			kthread_stop(keepers[i].thread);
}
