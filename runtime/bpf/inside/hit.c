// SPDX-License-Identifier: GPL-2.0
/* Hits that come on top of others, groups of sites, and the handlers that the agent runs. */
#include "runtime/bpf/inside/hit.h"

#include "runtime/bpf/inside/lock.h"
#include "runtime/bpf/inside/preempt.h"
#include "runtime/bpf/inside/tasks.h"

/* More than core has, since a timed hit costs more here. One more than this is a prime. */
#define UNTIMED_HITS 250

/*
 * Whether a handler has called the probed code itself. An interrupt of a softirq shares the stack
 * of that, so there one other handler is to be expected.
 */
static bool is_inside_handler(const struct context *context)
{
	u64 count = preempt_count();
	u32 expected = count & HARDIRQS && count & SERVING_SOFTIRQ, others = 0;

	for (u32 i = 0; i <= THE_RUN->n_cpus; i++) {
		const struct context *other = THE_RUN->cpus[i].host;

		others += other != context &&
			  is_same_stack(load_relaxed(&other->kernel_stack), context->kernel_stack);
	}
	return others > expected;
}

OUT_OF_LINE bool admit_nested_hit(struct context *context)
{
	if (!run_is_live())
		return false;
	if (!is_inside_handler(context) && memory_is_within_reach(context))
		return true;
	sonde_lose(&context->cpu->ctx, SONDE_LOST_REENTRY);
	return false;
}

static void leave_untimed(struct context *context, s32 hits)
{
	context->untimed = hits;
	context->countdown = hits + 1;
}

/* A context has one countdown for all handlers, and hands it to the meter of the one that's due. */
OUT_OF_LINE bool run_timed_handler(struct context *context, const struct sonde_site *site,
				   void *regs, void *data, bool at_entry)
{
	struct meter *meter =
		&context->cpu->load.meters[at_entry ? site->entry_handler : site->handler];
	bool completed = true;

	meter->countdown = 0;
	meter->untimed = (u16)context->untimed;
	if (at_entry)
		completed = sonde_hit_site_entry(context->cpu, site, regs, data, 0);
	else
		sonde_hit_site(context->cpu, site, regs, data, 0);
	leave_untimed(context, meter->countdown ? UNTIMED_HITS : 0);
	return completed;
}

OUT_OF_LINE bool end_unusual_handler(struct context *context)
{
	struct sonde_cpu *cpu = context->cpu;

	if (cpu->ctx.actions < THE_RUN->few_actions_left) {
		sonde_overload_watch(cpu);
		leave_untimed(context, 0);
	}
	return sonde_handler_end(cpu);
}

OUT_OF_LINE void members_hit(struct context *context, const struct site_group *group, void *regs,
			     void *data)
{
	group_each(member, group)
		hit_site(context, member->site, regs, data);
}

OUT_OF_LINE bool members_call(struct context *context, const struct site_group *group, void *regs,
			      void *saved)
{
	bool awaited = false;

	group_each(member, group)
		awaited |= member_call(context, member, regs, saved);
	return awaited;
}

OUT_OF_LINE void members_return(struct context *context, const struct site_group *group, void *regs,
				void *saved)
{
	group_each(member, group)
		member_return(context, member, regs, saved);
}

ENTRY(run_own_site, const struct sonde_site *site)
{
	sonde_hit_own(THE_RUN, site);
}

/* A step outside a handler has nothing to abort, where it gives way. */
static void end_step(struct context *context)
{
	context->cpu->ctx.error = SONDE_OK;
}

/* With its data in words[0]. Without a site, it takes a step of the pool's maintenance. */
ENTRY(run_live_site, const struct sonde_site *site)
{
	context->must_retry = !memory_is_within_reach(context);
	if (context->must_retry)
		return;
	if (!site)
		context->must_retry |= sonde_cpu_tidy(context->cpu);
	else if (!sonde_hit_is_ready(context->cpu, site))
		context->must_retry = true;
	end_step(context);
	if (site && !context->must_retry)
		sonde_hit_site(context->cpu, site, NULL, (void *)context->words[0], 0);
}

bool host_wait(void)
{
	struct context *context = own_cpu(THE_RUN)->host;

	context->wants_agent = true;
	bpf_yield();
	return true;
}
