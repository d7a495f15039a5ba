// SPDX-License-Identifier: GPL-2.0
/*
 * System call sites. Two tracepoints serve them all, so thousands are armed as quickly as one, and
 * a call that has no site costs two lookups in tables.
 */
#include <linux/slab.h>

#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/sources/kprobes/group_hit.h"
#include "runtime/kernel/support/hook.h"
#include "runtime/kernel/syscalls/syscall.h"
#include "runtime/kernel/support/thread_data.h"
#include "runtime/syscalls/duties.h"

/* A thread is in one call at a time. */
struct pending_call {
	struct thread_data data;
	enum sonde_syscall row;
	bool unfinished;
	u64 saved[]; /* for the sites on any call, then for those on this one */
};

DEFINE_PER_CPU(const struct syscall_hit *, syscall_hits);

static struct site_groups groups;
static const struct site_group *any, *by_row[SONDE_N_SYSCALLS];
static u8 duties[SONDE_N_SYSCALLS];
static struct thread_table pending_calls;
static size_t own_saved_offset, pending_size;
static struct hook hooks[3];
static size_t n_hooks;

static void *remember(enum sonde_syscall row)
{
	struct pending_call *call = thread_data_find(&pending_calls, current);

	if (unlikely(!call)) {
		call = thread_data_create(&pending_calls, GFP_ATOMIC);
		if (!call) {
			sonde_run_lose(armed_run, SONDE_LOST_SYSCALL_RETURNS, 1);
			return NULL;
		}
		thread_data_add(&pending_calls, &call->data, current);
	}
	call->row = row;
	call->unfinished = true;
	return call->saved;
}

/* NULL for a call that began before the run, and in a new thread's first return. */
static void *recall(struct syscall_hit *hit)
{
	struct pending_call *call = thread_data_find(&pending_calls, current);

	if (!call || !call->unfinished)
		return NULL;
	call->unfinished = false;
	if (unlikely(call->row != hit->row))
		syscall_unmask(hit, call->row);
	return call->row == hit->row ? call->saved : NULL;
}

static __always_inline void publish(const struct syscall_hit *hit)
{
	preempt_disable_notrace();
	__this_cpu_write(syscall_hits, hit);
}

static __always_inline void withdraw(void)
{
	__this_cpu_write(syscall_hits, NULL);
	preempt_enable_notrace();
}

static __always_inline void run_at_call(const struct site_group *group, struct pt_regs *regs,
					void *saved)
{
	if (!group)
		return;
	if (group->n_returns)
		group_call(group, regs, saved);
	else
		group_hit(group, regs);
}

static noinline void hit_call(struct pt_regs *regs, long number, enum sonde_syscall row,
			      bool compat)
{
	const struct syscall_hit hit = { regs, number, row, compat, .returned = false };
	void *saved = duties[row] & REMEMBER ? remember(row) : NULL;

	publish(&hit);
	run_at_call(any, regs, saved);
	run_at_call(by_row[row], regs, saved ? saved + own_saved_offset : NULL);
	withdraw();
}

static noinline void hit_return(struct pt_regs *regs, long number, enum sonde_syscall row,
				bool compat)
{
	struct syscall_hit hit = { regs, number, row, compat, .returned = true };
	void *saved = duties[row] & REMEMBER ? recall(&hit) : NULL;
	const struct site_group *own = by_row[hit.row];

	publish(&hit);
	if (own && own->n_returns && !syscall_is_birth(hit.row, regs_return_value(regs)))
		group_return(own, regs, saved ? saved + own_saved_offset : NULL);
	if (any && any->n_returns)
		group_return(any, regs, saved);
	withdraw();
}

static void on_call(void *unused, struct pt_regs *regs, long number)
{
	bool compat = cpu_syscall_is_compat();
	enum sonde_syscall row = sonde_syscall_find(number, compat);

	if (duties[row] & (RUN_AT_CALL | REMEMBER))
		hit_call(regs, number, row, compat);
}

static void on_return(void *unused, struct pt_regs *regs, long result)
{
	bool compat = cpu_syscall_is_compat();
	long number = cpu_finished_syscall(regs, compat);
	enum sonde_syscall row = sonde_syscall_find(number, compat);

	if (duties[row] & RUN_AT_RETURN)
		hit_return(regs, number, row, compat);
}

static COMPAT_EXIT_HOOK(on_thread_exit, task)
{
	struct thread_data *data = thread_data_find(&pending_calls, task);

	if (data)
		thread_data_destroy(data);
}

static u8 duties_of(const struct site_group *group)
{
	if (!group)
		return 0;
	return (group->end - group->members > group->n_returns ? RUN_AT_CALL : 0) |
	       (group->n_returns ? RUN_AT_RETURN : 0) | (group->saved_size ? REMEMBER : 0);
}

/* Returns all the duties that there are. */
static u8 assign_duties(void)
{
	for (u32 row = 0; row < SONDE_N_SYSCALLS; row++)
		duties[row] = duties_of(any) | duties_of(by_row[row]);
	return syscall_complete_duties(duties);
}

static int place_groups(void)
{
	u32 largest = 0;

	for (u32 i = 0; i < groups.count; i++) {
		const struct site_group *group = &groups.items[i];
		u64 row = group_site(group)->offset;

		if (row >= SONDE_N_SYSCALLS)
			return -EINVAL;
		if (row == SONDE_SYSCALL_ANY) {
			any = group;
			own_saved_offset = group->saved_size;
		} else {
			by_row[row] = group;
			largest = max(largest, group->saved_size);
		}
	}
	pending_size = sizeof(struct pending_call) + own_saved_offset + largest;
	return 0;
}

static int arm_syscalls(const struct sonde_site **sites, u32 count)
{
	int error = groups_init(&groups, sites, count, false) ?: place_groups();
	u8 all;

	if (error)
		return error;
	all = assign_duties();
	/* In this order, nothing is remembered that would not be forgotten. */
	if (all & REMEMBER) {
		error = thread_table_init(&pending_calls, pending_size, true);
		if (error)
			return error;
		hooks[n_hooks++] = (struct hook)HOOK(sched_process_exit, on_thread_exit);
	}
	if (all & RUN_AT_RETURN)
		hooks[n_hooks++] = (struct hook)HOOK(sys_exit, on_return);
	if (all & (RUN_AT_CALL | REMEMBER))
		hooks[n_hooks++] = (struct hook)HOOK(sys_enter, on_call);
	error = hooks_attach(hooks, n_hooks);
	if (error == -ENOENT)
		source_fail(sites[0],
			    "cannot probe system calls: this kernel has no tracepoints for them");
	return error;
}

static void disarm_syscalls(void)
{
	hooks_detach(hooks, n_hooks);
	thread_table_deinit(&pending_calls);
	groups_deinit(&groups);
}

const struct event_source syscall_source = {
	.id = SONDE_SOURCE_SYSCALL,
	.arm = arm_syscalls,
	.disarm = disarm_syscalls,
};
