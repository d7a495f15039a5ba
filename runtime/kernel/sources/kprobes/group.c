// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "runtime/core/host.h"
#include "runtime/kernel/sources/kprobes/group_hit.h"
#include "runtime/kernel/sources/kprobes/loops.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_texts(sonde_text a, sonde_text b)
{
	return a == b ? 0 : strcmp(site_text(a), site_text(b));
}

static int compare_places(const struct sonde_site *a, const struct sonde_site *b,
			  bool returns_apart)
{
	int order = COMPARE(a->offset, b->offset);

	if (!order && !site_is(a, IN_PROGRAM_CODE))
		order = compare_texts(a->symbol, b->symbol);
	if (!order)
		order = compare_texts(a->object, b->object);
	if (!order && returns_apart)
		order = site_is_return(a) - site_is_return(b);
	return order;
}

static int compare_sites(const void *left, const void *right, const void *returns_apart)
{
	const struct sonde_site *const *a = left, *const *b = right;

	return compare_places(*a, *b, *(const bool *)returns_apart) ?: COMPARE(*a, *b);
}

static int compare_first_rows(const void *a, const void *b)
{
	return COMPARE(group_site(a), group_site(b));
}

static bool add_member(struct site_group *group, const struct sonde_site *site)
{
	/* Hits look for a guard only among the members that have a process filter. */
	static const struct process_filter everyone;
	u64 size = group->saved_size;

	*group->end++ = (struct group_member){
		.site = site,
		.filter = site->flags & SONDE_SITE_GUARDS ? &everyone : NULL,
		.saved_offset = size,
	};
	group->flags |= site->flags;
	if (site_is(site, IN_PROGRAM_CODE) && site->flags & SONDE_SITE_FRAMES)
		group->goroutine_slot = goroutine_slot_of(site);
	group->n_returns += site_is_return(site);
	if (site_saves_entry(site))
		size += sizeof(struct saved_entry) +
			ALIGN((u64)sonde_run_entry_size(armed_run, site), sizeof(u64));
	group->saved_size = size;
	return size <= INT_MAX;
}

int groups_init(struct site_groups *groups, const struct sonde_site **sites, u32 count,
		bool returns_apart)
{
	struct site_group *group = NULL;

	groups->items = host_alloc(count * sizeof(*groups->items), true);
	groups->members = host_alloc(count * sizeof(*groups->members), false);
	if (!groups->items || !groups->members)
		return -ENOMEM;
	sort_r(sites, count, sizeof(*sites), compare_sites, NULL, &returns_apart);
	for (u32 i = 0; i < count; i++) {
		if (!group || compare_places(group_site(group), sites[i], returns_apart)) {
			group = &groups->items[groups->count++];
			group->members = group->end = &groups->members[i];
		}
		if (!add_member(group, sites[i]) || (group_has_loops(group) && loops_init()))
			return -ENOMEM;
	}
	sort(groups->items, groups->count, sizeof(*group), compare_first_rows, NULL);
	return 0;
}

void groups_deinit(struct site_groups *groups)
{
	kvfree(groups->items);
	kvfree(groups->members);
}

static const struct sonde_site *find_required(const struct site_group *group)
{
	const struct group_member *member;

	group_each(member, group)
		if (!(member->site->flags & SONDE_SITE_OPTIONAL))
			return member->site;
	return NULL;
}

static int fail_site(const struct sonde_site *site, const char *others, struct va_format *reason)
{
	source_fail(site, "cannot probe %s%s%s: %pV", site_is_return(site) ? "the return of " : "",
		    site_text(site->function ?: site->point), others, reason);
	return -EINVAL;
}

int group_refuse(struct site_groups *groups, struct site_group *group, const char *format, ...)
{
	const struct sonde_site *required = find_required(group);
	va_list args;
	struct va_format reason = { .fmt = format, .va = &args };
	int error = 0;

	/* A module that is loaded again is refused again, but is lost only once. */
	if (group->refused)
		return 0;
	group->refused = true;
	va_start(args, format);
	if (required)
		error = fail_site(required, "", &reason);
	else if (++groups->n_refused == groups->count)
		error = fail_site(group_site(group),
				  groups->count > 1 ? ", nor any other match" : "", &reason);
	else
		sonde_run_lose(armed_run, SONDE_LOST_SITES, group->end - group->members);
	va_end(args);
	return error;
}

int group_refuse_build(struct site_groups *groups, struct site_group *group)
{
	const char *module = site_text(group_site(group)->object);

	return group_refuse(groups, group,
			    "the running %s%s is another build than the script was compiled for",
			    module[0] ? "module " : "kernel", module);
}

bool group_call(const struct site_group *group, struct pt_regs *regs, void *saved)
{
	unsigned long flags;
	bool awaited;

	local_irq_save(flags);
	awaited = group_run_call(group, regs, saved, true);
	local_irq_restore(flags);
	return awaited;
}

void group_return(const struct site_group *group, struct pt_regs *regs, void *saved)
{
	unsigned long flags;

	local_irq_save(flags);
	group_run_return(group, regs, saved, true);
	local_irq_restore(flags);
}
