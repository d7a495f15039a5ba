// SPDX-License-Identifier: GPL-2.0
/* Hits in programs and libraries. Every process has the breakpoints, so each hit asks whose it is.
 */
#include "runtime/bpf/inside/tasks.h"
#include "runtime/bpf/inside/uprobes/calls.h"
#include "runtime/bpf/inside/uprobes/returns.h"
#include "runtime/core/calls/call_stack.h"
#include "runtime/core/calls/slot_table.h"

#include "port_code.h"

/* The jumps to the start of a function that have been taken, and have yet to arrive. */
#define JUMPS ((struct slot_table *)SETTING(user_jumps))

static OUT_OF_LINE bool has_match(const struct site_group *group)
{
	group_each(member, group)
		if (filter_matches_current(member->filter))
			return true;
	return false;
}

/* A signal may come in between and call the function, but with a lower stack. */
static u64 jump_key(const struct registers *regs)
{
	return (slot_hash(CURRENT(pid)) ^ regs->sp) << 1 | 1;
}

static OUT_OF_LINE void note_jump(u64 key)
{
	if (slot_find(JUMPS, key) == NO_SLOT && slot_claim(JUMPS, key) == NO_SLOT)
		sonde_run_lose(THE_RUN, SONDE_LOST_CALLS, 1);
}

static OUT_OF_LINE bool came_by_jump(u64 key)
{
	u32 slot = slot_find(JUMPS, key);

	if (slot != NO_SLOT)
		slot_release(JUMPS, slot);
	return slot != NO_SLOT;
}

/* Returns whether the hit is a pass through a loop and no call, having run the sites for that. */
static OUT_OF_LINE bool take_pass(struct context *context, const struct site_group *group)
{
	const u32 of_calls = SONDE_SITE_LOOP_HEAD | SONDE_SITE_RETURN | SONDE_SITE_GUARDS;
	struct registers *regs = registers_of(context);
	bool is_pass = group->flags & SONDE_SITE_LOOP_HEAD && came_by_jump(jump_key(regs));

	group_each(member, group) {
		const struct sonde_site *site = member->site;

		if (site->flags & SONDE_SITE_LOOPS && cpu_takes_jump(site, regs))
			note_jump(jump_key(regs));
		if (is_pass && !(site->flags & of_calls) &&
		    (!member->filter || filter_matches_current(member->filter)))
			hit_site(context, site, regs, NULL);
	}
	return is_pass;
}

static ALWAYS_INLINE void take_hit(struct context *context, const struct site_group *group)
{
	struct registers *regs = registers_of(context);

	if (SETTING(sees_catches) && unlikely(group->flags & SONDE_SITE_CATCHES))
		sonde_calls_unwound(THE_RUN, bpf_current_task(), regs->sp);
	if (!JUMPS || likely(!(group->flags & (SONDE_SITE_LOOPS | SONDE_SITE_LOOP_HEAD))) ||
	    !take_pass(context, group)) {
		if (CALL_TABLE && group->flags & (SONDE_SITE_RETURN | SONDE_SITE_CALLEE))
			user_returns_enter(context, group);
		else if (((const struct user_probe *)group->detail)->has_handlers)
			group_call(context, group, regs, NULL);
	}
	if (CALL_TABLE &&
	    (group->flags & (SONDE_SITE_EXIT | SONDE_SITE_TAIL) || group_leaps(group)))
		user_returns_leave(context, group);
}

ENTRY(on_uprobe, u64 cookie)
{
	const struct site_group *group = (const void *)(cookie & ~COOKIE_LANDS);
	const struct user_probe *probe = group->detail;

	if (!scope_shows_current() || !run_is_live() || (probe->is_choosy && !has_match(group)))
		return;
	context->can_wait = true;
	if (hit_is_allowed(context)) {
		if (CALL_TABLE && unlikely(cookie & COOKIE_LANDS))
			user_returns_land(context);
		else
			take_hit(context, group);
	}
	context->can_wait = false;
}
