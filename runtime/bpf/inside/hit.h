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

/* The same as sonde_hit_site() or its twin, which also watch for overload. */
bool run_timed_handler(struct context *context, const struct sonde_site *site, void *regs,
		       void *data, bool at_entry);
bool end_unusual_handler(struct context *context);

static ALWAYS_INLINE void release_few_locks(struct sonde_cpu *cpu,
					    const struct sonde_handler *handler)
{
	cpu->ctx.locked = false;
	if (handler->n_locks > 1)
		lock_release(&THE_RUN->locks[handler->locks[1]]);
	if (handler->n_locks > 0)
		lock_release(&THE_RUN->locks[handler->locks[0]]);
	if (handler->cpu_locks)
		lock_release(&cpu->lock);
}

/*
 * This is the hot path. A program for one place has its site as a constant, and so its handler and
 * the locks of that. Returns whether the handler has come to its end.
 */
static ALWAYS_INLINE bool run_handler(struct context *context, const struct sonde_site *site,
				      void *regs, void *data, bool at_entry)
{
	const struct sonde_handler *handler =
		&THE_RUN->handlers[at_entry ? site->entry_handler : site->handler];
	struct sonde_cpu *cpu = context->cpu;
	struct sonde_ctx *c = &cpu->ctx;

	if (unlikely(!run_is_live()))
		return false;
	if (unlikely(!--context->countdown))
		return run_timed_handler(context, site, regs, data, at_entry);
	c->site = site;
	c->regs = regs;
	c->entry = data;
	c->actions = THE_RUN->max_actions;
	cpu->handler = handler;
	text_reset(&cpu->text);
	handler->run(c);

	if (unlikely(c->error || cpu->ring.open || c->actions < THE_RUN->few_actions_left) ||
	    handler->cpu_locks == SONDE_LOCK_ALL_CPUS || handler->n_locks > SONDE_FEW_LOCKS)
		return end_unusual_handler(context);
	if ((handler->cpu_locks || handler->n_locks) && c->locked)
		release_few_locks(cpu, handler);
	return true;
}

/* regs is a struct registers, or NULL. The source's primitives find data in c->entry. */
static ALWAYS_INLINE void hit_site(struct context *context, const struct sonde_site *site,
				   void *regs, void *data)
{
	run_handler(context, site, regs, data, false);
}

bool filter_matches_current(const struct process_filter *filter);

static ALWAYS_INLINE bool member_is_deaf(const struct group_member *member)
{
	return member->site->flags & SONDE_SITE_GUARDS ||
	       (unlikely(member->filter) && !filter_matches_current(member->filter));
}

static ALWAYS_INLINE bool member_call(struct context *context, const struct group_member *member,
				      void *regs, char *saved)
{
	const struct sonde_site *site = member->site;
	struct saved_entry *entry = (struct saved_entry *)(saved + member->saved_offset);
	bool at_entry = site_is_return(site), completed;

	if (member_is_deaf(member))
		return false;
	if (at_entry && (!site_saves_entry(site) || !saved))
		return !site_saves_entry(site);
	if (at_entry)
		context->cpu->skips_return = false;
	completed = run_handler(context, site, regs, at_entry ? entry->values : NULL, at_entry);
	return at_entry && (entry->is_valid = completed && !context->cpu->skips_return);
}

static ALWAYS_INLINE void member_return(struct context *context, const struct group_member *member,
					void *regs, char *saved)
{
	const struct sonde_site *site = member->site;
	struct saved_entry *entry = (struct saved_entry *)(saved + member->saved_offset);

	if (site_is_return(site) && !member_is_deaf(member) &&
	    (!site_saves_entry(site) || (saved && entry->is_valid)))
		hit_site(context, site, regs, site_saves_entry(site) ? entry->values : NULL);
}

/* The same three as below, for any number of members. */
void members_hit(struct context *context, const struct site_group *group, void *regs, void *data);
bool members_call(struct context *context, const struct site_group *group, void *regs, void *saved);
void members_return(struct context *context, const struct site_group *group, void *regs,
		    void *saved);

static ALWAYS_INLINE bool has_one_member(const struct site_group *group)
{
	return group->end == group->members + 1;
}

/* Runs a group that has no return sites. */
static ALWAYS_INLINE void group_hit(struct context *context, const struct site_group *group,
				    void *regs, void *data)
{
	if (has_one_member(group))
		hit_site(context, group_site(group), regs, data);
	else
		members_hit(context, group, regs, data);
}

/*
 * Run what any group does at a call, and at its return. saved has saved_size bytes; if it is NULL,
 * the sites that need it are left out. group_call() tells whether any site awaits the return.
 */
static ALWAYS_INLINE bool group_call(struct context *context, const struct site_group *group,
				     void *regs, void *saved)
{
	return has_one_member(group) ? member_call(context, group->members, regs, saved) :
				       members_call(context, group, regs, saved);
}

static ALWAYS_INLINE void group_return(struct context *context, const struct site_group *group,
				       void *regs, void *saved)
{
	if (has_one_member(group))
		member_return(context, group->members, regs, saved);
	else
		members_return(context, group, regs, saved);
}

/* Fails the handler if there can be no such CPU. */
bool is_processor(struct sonde_ctx *c, s64 cpu);

/* Whether the hit is about the current task. One that begins is not running yet. */
static ALWAYS_INLINE bool is_current(const struct sonde_ctx *c)
{
	return !SETTING(gives_tasks) || !site_is(c->site, GIVEN_TASK);
}

/* The address of the task that a hit is about. */
static inline u64 hit_task(struct sonde_ctx *c)
{
	return is_current(c) ? bpf_current_task() : context_of(c)->task;
}

#endif
