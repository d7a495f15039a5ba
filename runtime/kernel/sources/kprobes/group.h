/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sites at one address form a group, which takes one probe of the kernel's. That is cheaper
 * than one each, and lets them run in row order.
 */
#ifndef SONDE_KERNEL_SOURCES_KPROBES_GROUP_H
#define SONDE_KERNEL_SOURCES_KPROBES_GROUP_H

#include "runtime/kernel/stacks/build_id.h"
#include "runtime/kernel/hit.h"

struct process_filter;

struct group_member {
	const struct sonde_site *site;
	const struct process_filter *filter; /* NULL for every task; group_hit() ignores it */
	u32 saved_offset; /* of its struct saved_entry, if it has an entry handler */
};

/* What travels from a call to its return is one of these for each entry handler. */
struct saved_entry {
	bool valid;
	u64 values[];
};

struct site_group {
	struct group_member *members, *end;
	u32 saved_size;
	u32 n_returns;
	s32 goroutine_slot; /* as goroutine_slot_of() says of any of its sites */
	u32 flags;	    /* all that any of its sites has */
	bool armed;	    /* for a source that arms its groups in several ways */
	bool refused;
};

struct site_groups {
	struct site_group *items; /* in the order of their first rows */
	u32 count;
	u32 n_refused;
	struct group_member *members;
};

#define group_each(member, group) for (member = (group)->members; member != (group)->end; member++)

/* With returns_apart, a group has either only return sites or none. */
int groups_init(struct site_groups *groups, const struct sonde_site **sites, u32 count,
		bool returns_apart);
void groups_deinit(struct site_groups *groups);

/*
 * Notes that a group cannot be armed. Returns 0 if the run can go on without it, and otherwise what
 * arm() should return.
 */
__printf(3, 4) int group_refuse(struct site_groups *groups, struct site_group *group,
				const char *format, ...);

static inline bool site_is_return(const struct sonde_site *site)
{
	return site->flags & SONDE_SITE_RETURN;
}

static inline bool site_saves_entry(const struct sonde_site *site)
{
	return site->entry_handler != SONDE_NO_HANDLER;
}

static inline bool group_has_loops(const struct site_group *group)
{
	return group->flags & (SONDE_SITE_LOOP_HEAD | SONDE_SITE_LOOPS);
}

/* Any site tells where the group is. */
static inline const struct sonde_site *group_site(const struct site_group *group)
{
	return group->members->site;
}

/* The kernel itself is the object "". */
static inline bool group_is_in(const struct site_group *group, const char *object)
{
	return !strcmp(site_text(group_site(group)->object), object);
}

/* For a group in the kernel or in a module, whose build this is. */
static inline bool group_is_of_other_build(const struct site_group *group,
					   const struct build_id *id)
{
	return id->text[0] && build_id_differs(id, site_text(group_site(group)->build_id));
}

int group_refuse_build(struct site_groups *groups, struct site_group *group);

#endif
