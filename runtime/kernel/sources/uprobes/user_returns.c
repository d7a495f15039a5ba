// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>
#include <linux/uprobes.h>

#include "runtime/core/stacks/user_stack.h"
#include "runtime/kernel/sources/kprobes/group_hit.h"
#include "runtime/kernel/sources/uprobes/user_calls.h"
#include "runtime/kernel/sources/uprobes/user_returns.h"
#include "runtime/kernel/sources/uprobes/user_unwind.h"

static DEFINE_PER_CPU(const struct user_call *, call_at_hand);

const struct user_call *host_user_call(struct sonde_ctx *c)
{
	return __this_cpu_read(call_at_hand);
}

static void run_sites(const struct site_group *group, struct user_call *call, struct pt_regs *regs,
		      bool at_return)
{
	unsigned long flags;

	local_irq_save(flags);
	__this_cpu_write(call_at_hand, call);
	if (at_return)
		group_run_return(group, regs, call->saved, true);
	else
		group_run_call(group, regs, call->saved, true);
	local_irq_restore(flags);
}

/* Go's own handlers of signals, and C, run on stacks that do not move. */
static void find_goroutine(s32 slot, struct user_frame *frame)
{
	unsigned long goroutine, stack[2];

	if (get_user(goroutine, (unsigned long __user *)(cpu_thread_pointer() + slot)) ||
	    copy_from_user(stack, (void __user *)goroutine, sizeof(stack)) ||
	    frame->sp - stack[0] >= stack[1] - stack[0])
		return;
	frame->goroutine = goroutine;
	frame->sp -= stack[1];
}

/* Returns whether the return address has been replaced. The kernel's for that starts a page. */
static bool describe_frame(const struct site_group *group, struct pt_regs *regs,
			   struct user_frame *frame)
{
	const unsigned long sp = user_stack_pointer(regs);
	u64 displaced = 0;

	*frame = (struct user_frame){ .sp = sp };
	if (copy_from_user(&frame->caller, (void __user *)sp, cpu_user_word_size(regs)))
		frame->caller = 0;
	if (unlikely(group->goroutine_slot))
		find_goroutine(group->goroutine_slot, frame);
	else
		frame->preserved = cpu_hash_preserved(regs);
	if (IS_ALIGNED(frame->caller, PAGE_SIZE))
		displaced = host_displaced_return(sp + sizeof(long));
	frame->caller = displaced ?: frame->caller;
	return displaced;
}

void user_returns_enter(const struct site_group *group, struct pt_regs *regs)
{
	/* Asked first, so that a call which the run just missed has no return either. */
	const bool is_live = sonde_run_is_live(armed_run);
	struct user_call *call = is_live ? user_call_alloc() : NULL, *unused;
	struct user_calls *calls;
	bool is_jump;

	if (!call) {
		sonde_run_lose(armed_run, SONDE_LOST_USER_RETURNS, is_live ? group->n_returns : 0);
		group_call(group, regs, NULL);
		return;
	}
	call->function = group->n_returns ? group : NULL;
	is_jump = describe_frame(group, regs, &call->frame) || group->flags & SONDE_SITE_IN_TAIL;
	calls = user_calls_lock(true);
	call->is_tail = calls && calls_jump_to(user_calls_bucket(calls, &call->frame), &call->frame,
					       is_jump);
	if (calls)
		user_calls_unlock(calls);
	run_sites(group, call, regs, false);
	calls = user_calls_lock(true);
	if (calls) {
		unused = calls_start(user_calls_bucket(calls, &call->frame), call, is_jump);
		user_calls_unlock(calls);
	} else {
		sonde_run_lose(armed_run, SONDE_LOST_USER_RETURNS, group->n_returns);
		call->earlier = NULL;
		unused = call;
	}
	user_call_free(unused);
}

/* Handlers find the registers as the return leaves them. */
static void end_calls(struct user_call *latest, struct pt_regs *regs)
{
	for (struct user_call *call = latest; call; call = call->earlier)
		if (call->function)
			run_sites(call->function, call, regs, true);
	user_call_free(latest);
}

static void end_calls_at_exit(struct user_call *latest, struct pt_regs *regs)
{
	const unsigned long ip = instruction_pointer(regs);

	instruction_pointer_set(regs, latest->frame.caller);
	regs->sp += cpu_user_word_size(regs);
	end_calls(latest, regs);
	regs->sp -= cpu_user_word_size(regs);
	instruction_pointer_set(regs, ip);
}

static bool jumps_to_callee(const struct site_group *group, const struct pt_regs *regs)
{
	const struct group_member *member;

	group_each(member, group)
		if (member->site->flags & SONDE_SITE_TAIL &&
		    member->site->param[SONDE_PARAM_CONDITIONS] >> cpu_flag_combination(regs) & 1)
			return true;
	return false;
}

/* The kernel replaces the address next, whoever awaits the return, unless it has too many. */
static bool prepare_leap(const struct pt_regs *regs)
{
	sonde_run_lose(armed_run, SONDE_LOST_OTHER_STACK, user_unwind_below(regs->sp));
	return current->utask->depth < MAX_URETPROBE_DEPTH;
}

void user_returns_leave(const struct site_group *group, struct pt_regs *regs)
{
	const bool leaps = group_leaps(group) && prepare_leap(regs);
	struct user_call **link, *ended = NULL;
	struct user_calls *calls;
	struct user_frame frame;
	bool is_replaced = describe_frame(group, regs, &frame);
	u32 others;

	calls = user_calls_lock(false);
	if (!calls)
		return;
	link = calls_find(user_calls_bucket(calls, &frame), &frame, &others);
	if (!link) {
		if (others && group->flags & SONDE_SITE_EXIT)
			sonde_run_lose(armed_run, SONDE_LOST_USER_RETURNS, 1);
	} else if (group_leaps(group)) {
		(*link)->leaps = (is_replaced ? (*link)->leaps : 0) + leaps;
		if (!(*link)->leaps)
			sonde_run_lose(armed_run, SONDE_LOST_USER_RETURNS, 1);
	} else if (group->flags & SONDE_SITE_TAIL) {
		(*link)->in_transit = jumps_to_callee(group, regs);
	} else if (!is_replaced || !(*link)->leaps) {
		ended = calls_take(link);
	}
	user_calls_unlock(calls);
	if (ended)
		end_calls_at_exit(ended, regs);
}

static bool land(struct pt_regs *regs, unsigned long sp)
{
	const struct user_frame frame = { .sp = sp,
					  .caller = instruction_pointer(regs),
					  .preserved = cpu_hash_preserved(regs) };
	struct user_calls *calls = user_calls_lock(false);
	struct user_call **link, *ended = NULL;
	u32 others;

	if (!calls)
		return false;
	link = calls_find(user_calls_bucket(calls, &frame), &frame, &others);
	if (link && (*link)->leaps && !--(*link)->leaps)
		ended = calls_take(link);
	user_calls_unlock(calls);
	end_calls(ended, regs);
	return link;
}

/* In 32-bit code, a function that returns a structure also takes its address off the stack. */
void user_returns_land(struct pt_regs *regs)
{
	const unsigned long word = cpu_user_word_size(regs);

	if (!land(regs, regs->sp - word) && word < sizeof(long))
		land(regs, regs->sp - 2 * word);
}
