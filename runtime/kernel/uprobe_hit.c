// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>

#include "runtime/core/nest.h"
#include "runtime/kernel/group_hit.h"
#include "runtime/kernel/loops.h"
#include "runtime/kernel/scope.h"
#include "runtime/kernel/semaphores.h"
#include "runtime/kernel/uprobe_hit.h"
#include "runtime/kernel/user_calls.h"
#include "runtime/kernel/user_unwind.h"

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
		if (!member->audience || audience_has_mm(member->audience, mm))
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
		if (!member->audience || audience_has_current(member->audience))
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

/* Returns the room for a call's @entry values. Counts its returns if they will be missed. */
static void *prepare_return(const struct site_group *group, struct pt_regs *regs)
{
	u32 given_up = user_unwind_below(user_stack_pointer(regs));
	void *saved = NULL;

	if (unlikely(given_up))
		sonde_run_lose(armed_run, SONDE_LOST_OTHER_STACK, given_up);
	/* The kernel makes the same test next, and tells nobody. */
	if (likely(current->utask->depth < MAX_URETPROBE_DEPTH)) {
		if (!user_probe_follows_calls(group))
			return NULL;
		saved = user_calls_push(group, user_stack_pointer(regs));
	}
	if (!saved)
		sonde_run_lose(armed_run, SONDE_LOST_USER_RETURNS, group->n_returns);
	return saved;
}

static void end_exception(struct pt_regs *regs)
{
	unsigned long flags;

	user_unwind_end(user_stack_pointer(regs));
	local_irq_save(flags);
	if (sonde_run_is_live(armed_run))
		sonde_nest_unwound(armed_run, (unsigned long)current, user_stack_pointer(regs));
	local_irq_restore(flags);
}

/* Returns false if the hit is no call, and has been dealt with. */
static noinline bool run_guards(const struct site_group *group, struct pt_regs *regs)
{
	if (group->flags & SONDE_SITE_UNWINDS)
		user_unwind_begin(user_stack_pointer(regs));
	else if (group->flags & SONDE_SITE_CATCHES)
		end_exception(regs);
	if (group->flags & SONDE_SITE_RAISES)
		semaphores_raise(group, instruction_pointer(regs));
	if (!group_has_loops(group) || !loops_take_pass(group, regs))
		return true;
	if (group->n_returns && current->utask->depth < MAX_URETPROBE_DEPTH &&
	    !user_unwind_replace_latest(regs))
		user_calls_push_jump(group, user_stack_pointer(regs));
	return false;
}

static COMPAT_UPROBE_HANDLER(on_hit, struct uprobe_consumer *consumer, struct pt_regs *regs)
{
	const struct user_probe *probe = probe_of(consumer);
	const struct site_group *group = probe->group;

	if (!is_for_current(probe))
		return is_for_mm(probe, current->mm) ? 0 : UPROBE_HANDLER_REMOVE;
	if (likely(!(group->flags & (SONDE_SITE_GUARDS | SONDE_SITE_LOOP_HEAD))) ||
	    run_guards(group, regs))
		group_call(group, regs, group->n_returns ? prepare_return(group, regs) : NULL);
	return 0;
}

static COMPAT_UPROBE_HANDLER(on_return, struct uprobe_consumer *consumer, unsigned long function,
			     struct pt_regs *regs)
{
	const struct site_group *group = probe_of(consumer)->group;
	void *saved = NULL;

	if (!is_for_current(probe_of(consumer)))
		return 0;
	if (!user_probe_follows_calls(group) ||
	    user_calls_pop(group, user_stack_pointer(regs), &saved))
		group_return(group, regs, saved);
	return 0;
}

void user_probe_set_handlers(struct user_probe *probe)
{
	probe->uprobe.consumer.filter = wants_breakpoint;
	probe->uprobe.consumer.handler = on_hit;
	if (probe->group->n_returns)
		probe->uprobe.consumer.ret_handler = on_return;
}
