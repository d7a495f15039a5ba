// SPDX-License-Identifier: GPL-2.0
/* Keeps a bit for each process in the scope, by its global id. */
#include "runtime/bpf/inside/tasks.h"

/* NULL without a target. */
#define SCOPE ((u64 *)SETTING(scope))

bool scope_has_process(u32 id)
{
	return !SCOPE || load_relaxed(&SCOPE[id / 64]) >> id % 64 & 1;
}

static void set_scope(u32 id, bool is_inside)
{
	if (is_inside)
		__atomic_fetch_or(&SCOPE[id / 64], 1ULL << id % 64, __ATOMIC_RELAXED);
	else
		__atomic_fetch_and(&SCOPE[id / 64], ~(1ULL << id % 64), __ATOMIC_RELAXED);
}

bool scope_shows_task(u64 task)
{
	return scope_has_process((u32)FIELD(task, task_struct, tgid)) &&
	       !(FIELD(task, task_struct, pid) == (u64)SETTING(scope_command) &&
		 FIELD(task, task_struct, flags) & PF_FORKNOEXEC);
}

bool scope_shows_current(void)
{
	u64 ids;

	if (!SCOPE)
		return true;
	ids = bpf_current_ids();
	return scope_has_process((u32)(ids >> 32)) &&
	       !((u32)ids == SETTING(scope_command) && CURRENT(flags) & PF_FORKNOEXEC);
}

/* Every new process sets or clears its bit, so one that ends need not. */
ENTRY(scope_on_fork, u64 key UNUSED)
{
	u32 parent = (u32)CURRENT(tgid), child = (u32)FIELD(context->words[0], task_struct, tgid);

	if (child != parent)
		set_scope(child, scope_has_process(parent));
}

/* Adds a process, by the id that scripts see. Answers with its global id, or 0. */
ENTRY(scope_add, s64 id)
{
	u64 task = find_task(id);

	context->words[0] = task ? FIELD(task, task_struct, tgid) : 0;
	if (task)
		set_scope((u32)context->words[0], true);
}

/* The scope is gone by the time that end handlers run. */
s64 sonde_p_in_target(struct sonde_ctx *c)
{
	if (site_is(c->site, ALONE))
		return !sonde_run_target(THE_RUN);
	return site_is(c->site, GIVEN_TASK) ? scope_shows_task(hit_task(c)) : scope_shows_current();
}
