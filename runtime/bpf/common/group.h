/* SPDX-License-Identifier: GPL-2.0 */
/* The sites at one place form a group, which takes one attachment and runs them in row order. */
#ifndef SONDE_BPF_COMMON_GROUP_H
#define SONDE_BPF_COMMON_GROUP_H

#include "runtime/abi/site.h"

/* Within the scope, a site may be for one process only, or for those that run one program. */
struct process_filter {
	s64 process; /* its id as scripts see it, or 0 for any */
	u64 program; /* the kernel's address of an inode, or 0 for any */
};

struct group_member {
	const struct sonde_site *site;
	const struct process_filter *filter; /* NULL for every task; group_hit() ignores it */
	u32 saved_offset; /* of its struct saved_entry, if it has an entry handler */
};

/* What travels from a call to its return is one of these for each entry handler. */
struct saved_entry {
	u64 is_valid;
	u64 values[];
};

struct site_group {
	struct group_member *members, *end;
	u32 saved_size;
	u32 n_returns;
	u32 flags; /* all that any of its sites has */
	bool is_refused;
	void *detail; /* its source's own */
};

#define group_each(member, group) \
	for (struct group_member *member = (group)->members; member != (group)->end; member++)

/* Any site tells where the group is. */
static inline const struct sonde_site *group_site(const struct site_group *group)
{
	return group->members->site;
}

static inline bool site_is_return(const struct sonde_site *site)
{
	return site->flags & SONDE_SITE_RETURN;
}

static inline bool site_saves_entry(const struct sonde_site *site)
{
	return site->entry_handler != SONDE_NO_HANDLER;
}

#endif
