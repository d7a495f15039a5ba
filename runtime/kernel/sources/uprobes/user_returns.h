/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a call in a program from its first instruction to its return. All of it may sleep. */
#ifndef SONDE_KERNEL_SOURCES_UPROBES_USER_RETURNS_H
#define SONDE_KERNEL_SOURCES_UPROBES_USER_RETURNS_H

#include "runtime/kernel/sources/kprobes/group.h"

/* Whether the kernel is to replace the return address at a group's instruction. */
static inline bool group_leaps(const struct site_group *group)
{
	return group->flags & SONDE_SITE_LEAP ||
	       (group->n_returns && !(group->flags & SONDE_SITE_HAS_EXITS));
}

/* Runs what a group does at the start of a function that has return sites, or is jumped to. */
void user_returns_enter(const struct site_group *group, struct pt_regs *regs);
/* For a group that is an exit of any kind, or that leaps. */
void user_returns_leave(const struct site_group *group, struct pt_regs *regs);
/* A call has returned to the address that was replaced at a leap. */
void user_returns_land(struct pt_regs *regs);

#endif
