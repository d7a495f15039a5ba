// SPDX-License-Identifier: GPL-2.0
#include <linux/dcache.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "runtime/core/host.h"
#include "runtime/core/nest.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/hook.h"
#include "runtime/kernel/scope.h"
#include "runtime/kernel/threads.h"

/* The marks of an absence. */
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

void host_update_absence(u64 thread, u64 now, struct sonde_absence *absence)
{
	u64 left_at = absence->marks[LEFT_AT];

	if (likely(!left_at))
		return;
	absence->marks[LEFT_AT] = 0;
	*(absence->marks[WAS_PREEMPTED] ? &absence->preempted : &absence->blocked) +=
		now - min(now, left_at);
}

/* The kernel's trampoline starts a page, as hardly any instruction after a call does. */
bool host_is_return_hook(u64 address)
{
	return IS_ALIGNED(address, PAGE_SIZE);
}

static void on_switch(void *unused, bool preempted, struct task_struct *prev,
		      struct task_struct *next, unsigned int state)
{
	struct sonde_absence *leaving, *coming;
	u64 now;

	if (!sonde_run_is_live(armed_run))
		return;
	leaving = sonde_nest_absence(armed_run, (unsigned long)prev);
	coming = sonde_nest_absence(armed_run, (unsigned long)next);
	if (!leaving && !coming)
		return;
	now = host_now_ns();
	if (coming)
		host_update_absence((unsigned long)next, now, coming);
	if (leaving && state & TASK_DEAD) {
		sonde_nest_bury(armed_run, (unsigned long)prev, now);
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
	if (c->site->source <= SONDE_SOURCE_ERROR)
		return !sonde_run_target(armed_run);
	return scope_shows_task(hit_task(c));
}

/* The interrupt that takes a sample does not count. */
s64 sonde_p_in_interrupt(struct sonde_ctx *c)
{
	if (c->site->source == SONDE_SOURCE_PERF)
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
