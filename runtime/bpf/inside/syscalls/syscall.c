// SPDX-License-Identifier: GPL-2.0
/* The hooks on sys_enter and sys_exit, which serve all the sites on system calls. */
#include "runtime/bpf/inside/syscalls/syscall.h"

#include "runtime/bpf/inside/syscalls/task_table.h"

static ALWAYS_INLINE bool may_have_duty(const struct syscall_plan *plan, u64 number, u8 duties)
{
	return plan->any ||
	       (number < SONDE_SYSCALL_NUMBERS && plan->duties_by_number[number] & duties);
}

static ALWAYS_INLINE struct syscall_hit describe(struct context *context, s64 number, bool returned)
{
	bool compat = in_compat_syscall();

	return (struct syscall_hit){ (void *)syscall_registers(context), number,
				     sonde_syscall_find(number, compat), compat, returned };
}

static ALWAYS_INLINE bool has_duty(const struct syscall_plan *plan, enum sonde_syscall row,
				   u8 duties)
{
	return plan->all_duties & duties && plan->duties[row] & duties;
}

static ALWAYS_INLINE void *saved_in(struct task_slot *call, u32 offset)
{
	return call ? (char *)call->data + offset : NULL;
}

static ALWAYS_INLINE struct task_slot *remember(const struct syscall_plan *plan, u64 task,
						enum sonde_syscall row)
{
	struct task_slot *call = task_slot_claim(&plan->pending_calls, task);

	if (likely(call))
		call->tag = row;
	else
		sonde_run_lose(THE_RUN, SONDE_LOST_SYSCALL_RETURNS, 1);
	return call;
}

/* That one is a constant, as one from a table is not, and so is compiled to far less. */
static ALWAYS_INLINE bool is_for_sole_group(const struct syscall_plan *plan,
					    const struct syscall_hit *hit)
{
	return plan->sole && group_site(plan->sole)->offset == hit->row;
}

/* Returns whether any site awaits the return. */
static ALWAYS_INLINE bool run_at_call(struct context *context, const struct site_group *group,
				      u8 duties, void *regs, void *saved)
{
	if (!group)
		return false;
	if (duties & RUN_AT_RETURN && group->n_returns)
		return group_call(context, group, regs, saved);
	group_hit(context, group, regs, NULL);
	return false;
}

/* A slot is held only while it is needed, so the end of a thread takes no hook. */
static ALWAYS_INLINE bool is_worth_keeping(enum sonde_syscall row, bool awaited)
{
	each_disguise(at)
		if (at->call == row)
			return true;
	return awaited && row != SONDE_SYSCALL_exit && row != SONDE_SYSCALL_exit_group;
}

ENTRY(syscall_on_call, const struct syscall_plan *plan)
{
	s64 number = (s64)context->words[WORD_NUMBER];
	struct task_slot *call = NULL;
	struct registers copy, *regs;
	struct syscall_hit hit;
	u64 task = 0;
	bool awaited;
	void *saved;

	if (!may_have_duty(plan, number, RUN_AT_CALL | REMEMBER))
		return;
	hit = describe(context, number, false);
	if (!has_duty(plan, hit.row, RUN_AT_CALL | REMEMBER) || !hit_is_allowed(context))
		return;
	if (has_duty(plan, hit.row, REMEMBER)) {
		task = bpf_current_task();
		call = remember(plan, task, hit.row);
	}
	context->detail = &hit;
	regs = copy_syscall_registers(context, &copy);
	awaited = run_at_call(context, plan->any, plan->all_duties, regs, saved_in(call, 0));
	saved = saved_in(call, plan->own_saved_offset);
	if (!plan->sole && plan->own_duties & (RUN_AT_CALL | REMEMBER))
		awaited |=
			run_at_call(context, plan->by_row[hit.row], plan->own_duties, regs, saved);
	else if (is_for_sole_group(plan, &hit))
		awaited |= run_at_call(context, plan->sole, plan->own_duties, regs, saved);
	if (call && !is_worth_keeping(hit.row, awaited))
		task_slot_release(&plan->pending_calls, call, task);
}

static ALWAYS_INLINE void run_at_return(struct context *context, const struct site_group *group,
					void *regs, void *saved)
{
	if (group && group->n_returns)
		group_return(context, group, regs, saved);
}

/* call is NULL for one that began before the run, and in a new thread's first return. */
static ALWAYS_INLINE void hit_return(struct context *context, const struct syscall_plan *plan,
				     struct syscall_hit *hit, struct task_slot *call)
{
	struct registers copy, *regs = copy_syscall_registers(context, &copy);
	void *saved;

	if (call && unlikely(call->tag != hit->row)) {
		syscall_unmask(hit, call->tag);
		call = call->tag == hit->row ? call : NULL;
	}
	context->detail = hit;
	saved = saved_in(call, plan->own_saved_offset);
	if (!syscall_is_birth(hit->row, (s64)context->words[WORD_RESULT])) {
		if (!plan->sole && plan->own_duties & RUN_AT_RETURN)
			run_at_return(context, plan->by_row[hit->row], regs, saved);
		else if (is_for_sole_group(plan, hit))
			run_at_return(context, plan->sole, regs, saved);
	}
	run_at_return(context, plan->any, regs, saved_in(call, 0));
}

static OUT_OF_LINE s64 number_of_signal_return(void)
{
	return syscall_number_of(SONDE_SYSCALL_rt_sigreturn, in_compat_syscall());
}

ENTRY(syscall_on_return, const struct syscall_plan *plan)
{
	s64 number = cpu_syscall_number();
	struct task_slot *call = NULL;
	struct syscall_hit hit;
	u64 task = 0;

	if (unlikely(cpu_returns_from_signal(number, (s64)context->words[WORD_RESULT])))
		number = number_of_signal_return();
	if (!may_have_duty(plan, number, RUN_AT_RETURN))
		return;
	hit = describe(context, number, true);
	if (!has_duty(plan, hit.row, RUN_AT_RETURN))
		return;
	if (has_duty(plan, hit.row, REMEMBER)) {
		task = bpf_current_task();
		call = task_slot_find(&plan->pending_calls, task);
	}
	if (hit_is_allowed(context))
		hit_return(context, plan, &hit, call);
	if (call)
		task_slot_release(&plan->pending_calls, call, task);
}
