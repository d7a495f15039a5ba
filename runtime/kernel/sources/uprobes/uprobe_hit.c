// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>

#include "runtime/core/calls/call_stack.h"
#include "runtime/kernel/sources/kprobes/group_hit.h"
#include "runtime/kernel/sources/kprobes/loops.h"
#include "runtime/kernel/tasks/scope.h"
#include "runtime/kernel/sources/uprobes/semaphores.h"
#include "runtime/kernel/sources/uprobes/uprobe_hit.h"
#include "runtime/kernel/sources/uprobes/user_returns.h"
#include "runtime/kernel/sources/uprobes/user_unwind.h"

struct mm_struct *uprobe_trial_mm;

static const struct user_probe *probe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct user_probe, uprobe.consumer);
}

static bool is_for_mm(const struct user_probe *probe, struct mm_struct *mm)
{
	const struct group_member *member;

	if (!scope_has_mm(mm))
		return false;
	group_each(member, probe->group)
		if (!member->filter || filter_matches_mm(member->filter, mm))
			return true;
	return false;
}

static bool is_for_current(const struct user_probe *probe)
{
	const struct group_member *member;

	if (!scope_shows_task(current))
		return false;
	if (likely(!probe->choosy))
		return true;
	group_each(member, probe->group)
		if (!member->filter || filter_matches_current(member->filter))
			return true;
	return false;
}

/*
 * Decides where breakpoints go, though another tracer's bring other processes to the handlers too.
 * The kernel looks at an instruction only to put the first breakpoint on it, and can say no only
 * while the probe is being registered. So the agent's own mapping of the file gets one.
 */
static COMPAT_UPROBE_FILTER(wants_breakpoint, mm)
{
	return mm == READ_ONCE(uprobe_trial_mm) || is_for_mm(probe_of(self), mm);
}

static void end_exception(struct pt_regs *regs)
{
	unsigned long flags;

	user_unwind_end(user_stack_pointer(regs));
	local_irq_save(flags);
	if (sonde_run_is_live(armed_run))
		sonde_calls_unwound(armed_run, (unsigned long)current, user_stack_pointer(regs));
	local_irq_restore(flags);
}

/* Returns false if the hit is no call, and has been dealt with. */
static noinline bool run_guards(const struct site_group *group, struct pt_regs *regs)
{
	if (group->flags & SONDE_SITE_UNWINDS)
		user_unwind_begin(user_stack_pointer(regs));
	else if (group->flags & SONDE_SITE_WALKS)
		sonde_run_lose(armed_run, SONDE_LOST_LEAPS,
			       user_unwind_begin(user_stack_pointer(regs)));
	else if (group->flags & SONDE_SITE_CATCHES)
		end_exception(regs);
	if (group->flags & SONDE_SITE_RAISES)
		semaphores_raise(group, instruction_pointer(regs));
	return !group_has_loops(group) || !loops_take_pass(group, regs);
}

static COMPAT_UPROBE_HANDLER(on_hit, struct uprobe_consumer *consumer, struct pt_regs *regs)
{
	const u32 of_frames =
		SONDE_SITE_EXIT | SONDE_SITE_TAIL | SONDE_SITE_LEAP | SONDE_SITE_CALLEE;
	const struct user_probe *probe = probe_of(consumer);
	const struct site_group *group = probe->group;

	if (!is_for_current(probe))
		return is_for_mm(probe, current->mm) ? 0 : UPROBE_HANDLER_REMOVE;
	if (likely(!(group->flags & ((SONDE_SITE_GUARDS & ~of_frames) | SONDE_SITE_LOOP_HEAD))) ||
	    run_guards(group, regs)) {
		if (group->flags & (SONDE_SITE_RETURN | SONDE_SITE_CALLEE))
			user_returns_enter(group, regs);
		else
			group_call(group, regs, NULL);
	}
	if (group->flags & (SONDE_SITE_EXIT | SONDE_SITE_TAIL) || group_leaps(group))
		user_returns_leave(group, regs);
	return 0;
}

static COMPAT_UPROBE_HANDLER(on_return, struct uprobe_consumer *consumer, unsigned long function,
			     struct pt_regs *regs)
{
	if (is_for_current(probe_of(consumer)))
		user_returns_land(regs);
	return 0;
}

void user_probe_set_handlers(struct user_probe *probe)
{
	probe->uprobe.consumer.filter = wants_breakpoint;
	probe->uprobe.consumer.handler = on_hit;
	if (group_leaps(probe->group))
		probe->uprobe.consumer.ret_handler = on_return;
}
