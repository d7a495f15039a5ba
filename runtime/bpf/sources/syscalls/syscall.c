// SPDX-License-Identifier: GPL-2.0
/* System call sites. Two tracepoints serve them all, so thousands are armed as quickly as one. */
#include "runtime/bpf/sources/syscalls/hooks.h"

static struct site_groups groups;
static struct syscall_plan *plan;
static struct task_table pending_calls;

/* A call is saved for the sites on any call, and for those on itself. */
static u64 largest_saved_size(const struct sonde_run *run, struct site_list sites)
{
	u64 sizes[SONDE_N_SYSCALLS] = {}, largest = 0;

	vec_each(site, &sites) {
		if (site->offset >= SONDE_N_SYSCALLS || !site_saves_entry(site))
			continue;
		sizes[site->offset] += sizeof(struct saved_entry) +
				       ROUND_UP(sonde_run_entry_size(run, site), sizeof(u64));
		if (site->offset != SONDE_SYSCALL_ANY)
			largest = MAX(largest, sizes[site->offset]);
	}
	return sizes[SONDE_SYSCALL_ANY] + largest;
}

static u64 syscalls_need(const struct sonde_run *run, struct site_list sites)
{
	pending_calls = task_table_plan(largest_saved_size(run, sites));
	return sizeof(*plan) + task_table_need(&pending_calls);
}

static u8 duties_of(const struct site_group *group)
{
	if (!group)
		return 0;
	return (group->end - group->members > group->n_returns ? RUN_AT_CALL : 0) |
	       (group->n_returns ? RUN_AT_RETURN : 0) | (group->saved_size ? REMEMBER : 0);
}

static int place_groups(void)
{
	vec_each_ref(group, &groups) {
		u64 row = group_site(group)->offset;

		if (row >= SONDE_N_SYSCALLS)
			return source_fail(group_site(group), "there is no such system call");
		if (row == SONDE_SYSCALL_ANY) {
			plan->any = group;
			plan->own_saved_offset = group->saved_size;
		} else {
			plan->by_row[row] = group;
			plan->sole = plan->own_duties ? NULL : group;
			plan->own_duties |= duties_of(group);
		}
	}
	return 0;
}

static void assign_duties(void)
{
	for (u32 row = 0; row < SONDE_N_SYSCALLS; row++)
		plan->duties[row] = duties_of(plan->any) | duties_of(plan->by_row[row]);
	plan->all_duties = syscall_complete_duties(plan->duties);
	for (u32 number = 0; number < SONDE_SYSCALL_NUMBERS; number++)
		plan->duties_by_number[number] = plan->duties[sonde_syscall_find(number, false)] |
						 plan->duties[sonde_syscall_find(number, true)];
}

static int prepare_syscalls(struct site_list sites)
{
	plan = hook_alloc(sizeof(*plan));
	if (!plan || groups_create(&groups, sites, false) || place_groups())
		return -1;
	assign_duties();
	if (plan->all_duties & REMEMBER && task_table_create(&pending_calls))
		return -1;
	plan->pending_calls = pending_calls;
	bpf_define("reads_untouched", true);
	groups_fix(&groups);
	heap_fix(plan, sizeof(*plan));
	hooks_prepare();
	return 0;
}

static void sort_handlers(const struct sonde_site *site, bool *at_call, bool *at_return)
{
	(site_is_return(site) ? at_return : at_call)[site->handler] = true;
	if (site_saves_entry(site))
		at_call[site->entry_handler] = true;
}

static int arm_syscalls(void)
{
	bool *at_call = handlers_create(), *at_return = handlers_create();

	vec_each_ref(group, &groups)
		group_each(member, group)
			sort_handlers(member->site, at_call, at_return);
	/* In this order, nothing is remembered that would not be forgotten. */
	if (plan->all_duties & RUN_AT_RETURN &&
	    hook_attach(&(struct hook){ "sys_exit", 2, "syscall_on_return", plan, at_return }))
		return -1;
	if (plan->all_duties & (RUN_AT_CALL | REMEMBER))
		return hook_attach(
			&(struct hook){ "sys_enter", 2, "syscall_on_call", plan, at_call });
	return 0;
}

const struct event_source syscall_source = {
	.id = SONDE_SOURCE_SYSCALL,
	.need = syscalls_need,
	.prepare = prepare_syscalls,
	.arm = arm_syscalls,
};
