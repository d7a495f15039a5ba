// SPDX-License-Identifier: GPL-2.0
/* What the CPU is doing, and when the threads that are in a followed call leave it. */
#include "runtime/bpf/inside/preempt.h"
#include "runtime/bpf/inside/tasks.h"
#include "runtime/core/calls/call_stack.h"

#define TASK_RUNNING 0
#define TASK_DEAD 0x80
#define SIGURG 23

/* What sonde_off_cpu.marks[] holds. */
enum {
	LEFT_AT, /* 0 while the thread is on a CPU */
	WAS_PREEMPTED,
};

s64 bpf_signal_thread(u64 signal) HELPER(send_signal_thread, "n");

u32 host_interrupt_level(void)
{
	u64 count = preempt_count();

	return count & NMIS ? 3 : count & HARDIRQS ? 2 : !!(count & SERVING_SOFTIRQ);
}

/* The interrupt that takes a sample does not count. */
s64 sonde_p_in_interrupt(struct sonde_ctx *c)
{
	u64 count = preempt_count();

	if (site_is(c->site, A_SAMPLE))
		return (count & HARDIRQS) > ONE_HARDIRQ || count & SERVING_SOFTIRQ;
	return !!(count & INTERRUPTS);
}

/* An interrupt that comes on top of a handler may find the thread's calls half changed. */
u64 host_thread(struct sonde_ctx *c)
{
	return hit_task(c) +
	       (unlikely(context_of(c)->kind == CONTEXT_SPARE) ? host_interrupt_level() : 0);
}

void host_update_off_cpu(u64 thread, u64 now, struct sonde_off_cpu *off_cpu)
{
	u64 left_at = off_cpu->marks[LEFT_AT];

	if (likely(!left_at))
		return;
	/* The scheduler has told of the switch, and is calling a probed function on its way there.
	 */
	if (thread == bpf_current_task()) {
		off_cpu->marks[LEFT_AT] = now;
		return;
	}
	off_cpu->marks[LEFT_AT] = 0;
	*(off_cpu->marks[WAS_PREEMPTED] ? &off_cpu->preempted : &off_cpu->blocked) +=
		now - MIN(now, left_at);
}

ENTRY(threads_on_switch, u64 key UNUSED)
{
	u64 was_preempted = context->words[0], previous = context->words[1],
	    next = context->words[2];
	u64 state = context->words[3], now;
	struct sonde_off_cpu *leaving, *coming;

	if (!run_is_live())
		return;
	leaving = sonde_calls_off_cpu(THE_RUN, previous);
	coming = sonde_calls_off_cpu(THE_RUN, next);
	if (!leaving && !coming)
		return;
	now = host_now_ns();
	if (coming)
		host_update_off_cpu(next, now, coming);
	if (leaving && state & TASK_DEAD) {
		sonde_calls_thread_died(THE_RUN, previous, now);
	} else if (leaving) {
		leaving->marks[LEFT_AT] = now;
		leaving->marks[WAS_PREEMPTED] = was_preempted || state == TASK_RUNNING;
	}
}

s64 sonde_p_per_cpu(struct sonde_ctx *c, s64 offset, s64 cpu)
{
	return is_processor(c, cpu) ? offset + (s64)bpf_per_cpu_offset(VARIABLE(runqueues), cpu) :
				      0;
}

s64 sonde_p_renames(struct sonde_ctx *c UNUSED)
{
	return (s64)FIELD(SYMBOL(rename_lock), seqcount, sequence);
}

/* The bit has moved between kernels, and no type tells where it is. So the agent gets a signal. */
ENTRY(find_signal_flag, u64 key UNUSED)
{
	u64 before = CURRENT(thread_info.flags);

	bpf_signal_thread(SIGURG);
	context->words[0] = CURRENT(thread_info.flags) & ~before;
}

s64 sonde_p_signal_pending_flag(struct sonde_ctx *c UNUSED)
{
	return CONSTANT("signal_flag");
}
