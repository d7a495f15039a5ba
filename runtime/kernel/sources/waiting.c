// SPDX-License-Identifier: GPL-2.0
/* Visits the threads that are off the CPU. None is woken: a worker borrows the memory of each. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/sources/waiting.h"
#include "runtime/kernel/tasks/scope.h"

/* After so many visits, the reader gets up to so many milliseconds to take what they have sent. */
#define VISITS_AT_ONCE 64
#define READER_PATIENCE_MS 100

struct visitor {
	struct delayed_work work;
	const struct sonde_site *site;
};

DEFINE_PER_CPU(struct task_struct *, visited_task);

static struct visitor *visitors;
static u32 n_visitors;

/* Guards the flag, which holds from the start until the first request to stop. */
static DEFINE_MUTEX(finish_lock);
static bool awaits_finish;

static bool is_waiting(const struct task_struct *task)
{
	return task != current && !READ_ONCE(task->on_cpu) && !READ_ONCE(task->exit_state);
}

static void run_handler(const struct sonde_site *site, struct task_struct *task)
{
	for (bool ready = false; !ready; cond_resched()) {
		local_irq_disable();
		ready = sonde_hit_is_ready(hit_cpu(), site);
		if (ready && is_waiting(task)) {
			__this_cpu_write(visited_task, task);
			hit_site(site, NULL, task);
			__this_cpu_write(visited_task, NULL);
		}
		local_irq_enable();
	}
}

static void visit(const struct sonde_site *site, struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);

	if (mm)
		kthread_use_mm(mm);
	run_handler(site, task);
	if (mm) {
		kthread_unuse_mm(mm);
		mmput(mm);
	}
}

static void await_reader(void)
{
	for (u32 i = 0; i < READER_PATIENCE_MS && sonde_run_readable(armed_run); i++) {
		host_wake_reader();
		fsleep(USEC_PER_MSEC);
	}
}

static void visit_all(const struct sonde_site *site)
{
	u32 count = 0;

	for (pid_t id = 1; id && sonde_run_is_live(armed_run); cond_resched()) {
		struct task_struct *task = next_task_from(&id);

		if (!task)
			continue;
		if (is_waiting(task)) {
			visit(site, task);
			if (++count % VISITS_AT_ONCE == 0)
				await_reader();
		}
		put_task_struct(task);
	}
}

static void schedule_round(struct visitor *visitor)
{
	u64 period = visitor->site->param[0];

	if (period)
		queue_delayed_work(system_dfl_wq, &visitor->work,
				   max(nsecs_to_jiffies(period), 1UL));
}

static void make_round(struct work_struct *work)
{
	struct visitor *visitor = container_of(work, struct visitor, work.work);

	visit_all(visitor->site);
	schedule_round(visitor);
}

static void make_all_rounds(struct work_struct *work)
{
	for (u32 i = 0; i < n_visitors; i++)
		visit_all(visitors[i].site);
}

static void finish(struct work_struct *work)
{
	static const struct sonde_header stop = { .size = sizeof(stop),
						  .type = SONDE_MESSAGE_STOP };

	make_all_rounds(work);
	sonde_run_control(armed_run, &stop, sizeof(stop));
}

static DECLARE_WORK(finish_work, finish);

bool waiting_finish(void)
{
	bool finishes;

	mutex_lock(&finish_lock);
	finishes = awaits_finish;
	awaits_finish = false;
	if (finishes)
		queue_work(system_dfl_wq, &finish_work);
	mutex_unlock(&finish_lock);
	return finishes || work_busy(&finish_work);
}

static void await_finish(bool awaits)
{
	mutex_lock(&finish_lock);
	awaits_finish = awaits;
	mutex_unlock(&finish_lock);
}

static int arm_visitors(const struct sonde_site **sites, u32 count)
{
	visitors = host_alloc(count * sizeof(*visitors), true);
	if (!visitors)
		return -ENOMEM;
	for (; n_visitors < count; n_visitors++) {
		visitors[n_visitors].site = sites[n_visitors];
		INIT_DELAYED_WORK(&visitors[n_visitors].work, make_round);
	}
	return 0;
}

static void start_visitors(void)
{
	source_call_in_worker(make_all_rounds);
	for (u32 i = 0; i < n_visitors; i++)
		schedule_round(&visitors[i]);
	await_finish(true);
}

static void disarm_visitors(void)
{
	await_finish(false);
	cancel_work_sync(&finish_work);
	for (u32 i = 0; i < n_visitors; i++)
		cancel_delayed_work_sync(&visitors[i].work);
	kvfree(visitors);
}

const struct event_source waiting_source = {
	.id = SONDE_SOURCE_WAITING,
	.arm = arm_visitors,
	.start = start_visitors,
	.disarm = disarm_visitors,
};
