/* SPDX-License-Identifier: GPL-2.0 */
/* Running the sites of a group. This is the hot path. */
#ifndef SONDE_KERNEL_SOURCES_KPROBES_GROUP_HIT_H
#define SONDE_KERNEL_SOURCES_KPROBES_GROUP_HIT_H

#include "runtime/kernel/tasks/process_filter.h"
#include "runtime/kernel/sources/kprobes/group.h"
#include "runtime/kernel/memory/untouched.h"

/*
 * Runs a group that has no return sites, with interrupts off. The source's primitives find data in
 * c->entry.
 */
static __always_inline void group_run(const struct site_group *group, struct pt_regs *regs,
				      void *data)
{
	const struct group_member *member = group->members;
	struct sonde_hit hit = { .regs = regs, .entry = data, .stack_end = cpu_stack_end() };

	do {
		hit.site = member->site;
		sonde_hit(hit_cpu(), &hit);
	} while (++member != group->end);
}

/* The same from any context. */
static __always_inline void group_hit_with(const struct site_group *group, struct pt_regs *regs,
					   void *data)
{
	unsigned long flags;

	local_irq_save(flags);
	group_run(group, regs, data);
	local_irq_restore(flags);
}

static __always_inline void group_hit(const struct site_group *group, struct pt_regs *regs)
{
	group_hit_with(group, regs, NULL);
}

/*
 * Run what any group does at a call, and at its return. saved has saved_size bytes; if it is NULL,
 * the sites that need it are left out. group_call() tells whether any site awaits the return.
 */
bool group_call(const struct site_group *group, struct pt_regs *regs, void *saved);
void group_return(const struct site_group *group, struct pt_regs *regs, void *saved);

static __always_inline bool member_is_deaf(const struct group_member *member)
{
	return unlikely(member->filter) &&
	       (member->site->flags & SONDE_SITE_GUARDS || !filter_matches_current(member->filter));
}

/* Only a mixed group can be of uprobes, whose handlers may ask for a page and run again. */
static __always_inline bool member_hit(const struct sonde_hit *hit, bool at_entry, bool mixed)
{
	bool completed = false;

	if (at_entry)
		completed = sonde_hit_entry(hit_cpu(), hit);
	else
		sonde_hit(hit_cpu(), hit);
	if (mixed && untouched_is_wanted())
		completed = untouched_hit_again(*hit, at_entry);
	return completed;
}

/* The same two with interrupts off. Unless it is mixed, the group is of return sites for all. */
static __always_inline bool group_run_call(const struct site_group *group, struct pt_regs *regs,
					   void *saved, bool mixed)
{
	const struct group_member *member = group->members;
	struct sonde_hit hit = { .regs = regs, .stack_end = cpu_stack_end() };
	bool awaited = false;

	do {
		hit.site = member->site;
		if (mixed && member_is_deaf(member))
			continue;
		if (mixed && !site_is_return(hit.site)) {
			member_hit(&hit, false, mixed);
		} else if (!site_saves_entry(hit.site)) {
			/* Handling a return may make this very call, which must come to an end. */
			awaited |= sonde_hit_could_run(hit_cpu(), hit.stack_end);
		} else if (saved) {
			struct saved_entry *entry = saved + member->saved_offset;

			hit.entry = entry->values;
			entry->valid = member_hit(&hit, true, mixed);
			awaited |= entry->valid;
		}
	} while (++member != group->end);
	return awaited;
}

static __always_inline void group_run_return(const struct site_group *group, struct pt_regs *regs,
					     void *saved, bool mixed)
{
	const struct group_member *member = group->members;
	struct sonde_hit hit = { .regs = regs, .stack_end = cpu_stack_end() };

	do {
		hit.site = member->site;
		if (mixed && (!site_is_return(hit.site) || member_is_deaf(member)))
			continue;
		if (site_saves_entry(hit.site)) {
			struct saved_entry *entry = saved + member->saved_offset;

			if (!saved || !entry->valid)
				continue;
			hit.entry = entry->values;
		}
		member_hit(&hit, false, mixed);
	} while (++member != group->end);
}

#endif
