/* SPDX-License-Identifier: GPL-2.0 */
/* The way from an event into core. */
#ifndef SONDE_BPF_INSIDE_HIT_H
#define SONDE_BPF_INSIDE_HIT_H

#include "runtime/bpf/common/context.h"
#include "runtime/bpf/common/group.h"
#include "runtime/bpf/inside/kernel.h"
#include "runtime/core/host.h"
#include "runtime/core/run/run.h"

#define THE_RUN ((struct sonde_run *)SETTING(run))

static inline struct context *context_of(struct sonde_ctx *c)
{
	return cpu_of(c)->host;
}

static inline bool run_is_live(void)
{
	return load_acquire(&THE_RUN->state) == RUN_LIVE;
}

/* For a hit that has come on top of another, or might have. Counts it if it may not run. */
bool admit_nested_hit(struct context *context);

/* Each entry asks this before it runs a handler. */
static ALWAYS_INLINE bool hit_is_allowed(struct context *context)
{
	return likely(context->kind == CONTEXT_OF_PROCESSOR) || admit_nested_hit(context);
}

/* regs is a copy of a struct pt_regs, or NULL. The source's primitives find data in c->entry. */
static ALWAYS_INLINE void hit_site(struct context *context, const struct sonde_site *site,
				   void *regs, void *data)
{
	sonde_hit_site(context->cpu, site, regs, data, 0);
}

/* Runs a group that has no return sites. */
static ALWAYS_INLINE void group_hit(struct context *context, const struct site_group *group,
				    void *regs, void *data)
{
	if (group->end == group->members + 1) {
		hit_site(context, group_site(group), regs, data);
		return;
	}
	group_each(member, group)
		hit_site(context, member->site, regs, data);
}

/*
 * Run what any group does at a call, and at its return. saved has saved_size bytes; if it is NULL,
 * the sites that need it are left out. group_call() tells whether any site awaits the return.
 */
bool group_call(struct context *context, const struct site_group *group, void *regs, void *saved);
void group_return(struct context *context, const struct site_group *group, void *regs, void *saved);

/* Fails the handler if there can be no such CPU. */
bool is_processor(struct sonde_ctx *c, s64 cpu);

/* The address of the task that a hit is about. One that begins is not running yet. */
static inline u64 hit_task(struct sonde_ctx *c)
{
	return unlikely(site_is(c->site, GIVEN_TASK)) ? context_of(c)->task : bpf_current_task();
}

#endif
