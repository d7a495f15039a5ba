/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a call in a program from its first instruction to its return. */
#ifndef SONDE_BPF_INSIDE_UPROBES_RETURNS_H
#define SONDE_BPF_INSIDE_UPROBES_RETURNS_H

#include "runtime/bpf/inside/registers.h"

/* Runs what a group does at the start of a function that has return sites, or is jumped to. */
void user_returns_enter(struct context *context, const struct site_group *group);
/* For a group that is an exit of any kind, or that leaps. */
void user_returns_leave(struct context *context, const struct site_group *group);
/* A call has returned to the address that was replaced at a leap. */
void user_returns_land(struct context *context);

static inline struct registers *registers_of(struct context *context)
{
	return (struct registers *)context->words;
}

#endif
