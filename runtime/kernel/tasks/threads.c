// SPDX-License-Identifier: GPL-2.0
#include <linux/dcache.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "runtime/core/host.h"
#include "runtime/core/calls/call_stack.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/support/hook.h"
#include "runtime/kernel/tasks/scope.h"
#include "runtime/kernel/tasks/threads.h"

/* What sonde_off_cpu.marks[] holds. */
enum {
	LEFT_AT, /* 0 while the thread is on a CPU */
	WAS_PREEMPTED,
};

static bool has_scope;

u64 host_thread(struct sonde_ctx *c)
{
	return (unsigned long)hit_task(c);
}

u32 host_interrupt_level(void)
{
	return interrupt_context_level();
}

void host_update_off_cpu(u64 thread, u64 now, struct sonde_off_cpu *off_cpu)
{
	u64 left_at = off_cpu->marks[LEFT_AT];

	if (likely(!left_at))
		return;
	/* The scheduler has told of the switch, and is calling a probed function on its way there.
	 */
	if (thread == (unsigned long)current) {
		off_cpu->marks[LEFT_AT] = now;
		return;
	}
	off_cpu->marks[LEFT_AT] = 0;
	*(off_cpu->marks[WAS_PREEMPTED] ? &off_cpu->preempted : &off_cpu->blocked) +=
		now - min(now, left_at);
}

static void on_switch(void *unused, bool preempted, struct task_struct *prev,
		      struct task_struct *next, unsigned int state)
{
	struct sonde_off_cpu *leaving, *coming;
	u64 now;

	if (!sonde_run_is_live(armed_run))
		return;
	leaving = sonde_calls_off_cpu(armed_run, (unsigned long)prev);
	coming = sonde_calls_off_cpu(armed_run, (unsigned long)next);
	if (!leaving && !coming)
		return;
	now = host_now_ns();
	if (coming)
		host_update_off_cpu((unsigned long)next, now, coming);
	if (leaving && state & TASK_DEAD) {
		sonde_calls_thread_died(armed_run, (unsigned long)prev, now);
	} else if (leaving) {
		leaving->marks[LEFT_AT] = now;
		leaving->marks[WAS_PREEMPTED] = preempted || state == TASK_RUNNING;
	}
}

static struct hook switch_hook = HOOK(sched_switch, on_switch);

int threads_start(void)
{
	int error = 0;

	has_scope = sonde_script.uses & SONDE_USES_TARGET;
	if (has_scope)
		error = scope_init();
	if (!error && sonde_script.uses & SONDE_USES_CALLS)
		error = hooks_attach(&switch_hook, 1);
	return error;
}

void threads_stop(void)
{
	hooks_detach(&switch_hook, 1);
	if (has_scope)
		scope_deinit();
	has_scope = false;
}

/* The scope is gone by the time that end handlers run. */
s64 sonde_p_in_target(struct sonde_ctx *c)
{
	if (site_is(c->site, ALONE))
		return !sonde_run_target(armed_run);
	return scope_shows_task(hit_task(c));
}

/* The interrupt that takes a sample does not count. */
s64 sonde_p_in_interrupt(struct sonde_ctx *c)
{
	if (site_is(c->site, A_SAMPLE))
		return hardirq_count() > HARDIRQ_OFFSET || in_serving_softirq();
	return !in_task();
}

/* The bit has moved between kernels, and no type information tells where it is. */
s64 sonde_p_signal_pending_flag(struct sonde_ctx *c)
{
	return _TIF_SIGPENDING;
}

/* Not by read_seqbegin(), which waits for a rename that this very thread may be in. */
s64 sonde_p_renames(struct sonde_ctx *c)
{
	smp_rmb();
	return smp_load_acquire(&rename_lock.seqcount.seqcount.sequence);
}

s64 sonde_p_in_kernel_thread(struct sonde_ctx *c)
{
	return !!(hit_task(c)->flags & PF_KTHREAD);
}
