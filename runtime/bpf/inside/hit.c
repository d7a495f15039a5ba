// SPDX-License-Identifier: GPL-2.0
/* Hits that come on top of others, groups of sites, and the handlers that the agent runs. */
#include "runtime/bpf/inside/hit.h"

#include "runtime/bpf/inside/lock.h"
#include "runtime/bpf/inside/tasks.h"

/* Interrupts have stacks of their own, and each stack is aligned to its size, at least this. */
#define KERNEL_STACK_BITS 14

/* Whether a handler has called the probed code itself. */
static bool is_inside_handler(const struct context *context)
{
	for (u32 i = 0; i <= THE_RUN->n_cpus; i++) {
		const struct context *other = THE_RUN->cpus[i].host;

		if (other != context &&
		    !((load_relaxed(&other->kernel_stack) ^ context->kernel_stack) >>
		      KERNEL_STACK_BITS))
			return true;
	}
	return false;
}

bool admit_nested_hit(struct context *context)
{
	if (!run_is_live())
		return false;
	if (!is_inside_handler(context) && memory_is_within_reach(context))
		return true;
	sonde_lose(&context->cpu->ctx, SONDE_LOST_REENTRY);
	return false;
}

static bool is_deaf(const struct group_member *member)
{
	return member->site->flags & SONDE_SITE_GUARDS ||
	       (unlikely(member->filter) && !filter_matches_current(member->filter));
}

bool group_call(struct context *context, const struct site_group *group, void *regs, void *saved)
{
	bool awaited = false;

	group_each(member, group) {
		const struct sonde_site *site = member->site;

		if (is_deaf(member))
			continue;
		if (!site_is_return(site)) {
			hit_site(context, site, regs, NULL);
		} else if (!site_saves_entry(site)) {
			awaited = true;
		} else if (saved) {
			struct saved_entry *entry = (void *)((char *)saved + member->saved_offset);

			entry->is_valid =
				sonde_hit_site_entry(context->cpu, site, regs, entry->values, 0);
			awaited |= entry->is_valid;
		}
	}
	return awaited;
}

void group_return(struct context *context, const struct site_group *group, void *regs, void *saved)
{
	group_each(member, group) {
		struct saved_entry *entry =
			saved ? (void *)((char *)saved + member->saved_offset) : NULL;

		if (!site_is_return(member->site) || is_deaf(member))
			continue;
		if (!site_saves_entry(member->site))
			hit_site(context, member->site, regs, NULL);
		else if (entry && entry->is_valid)
			hit_site(context, member->site, regs, entry->values);
	}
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
		hit_site(context, site, NULL, (void *)context->words[0]);
}

bool host_wait(void)
{
	struct context *context = own_cpu(THE_RUN)->host;

	context->wants_agent = true;
	bpf_yield();
	return true;
}
