// SPDX-License-Identifier: GPL-2.0
/* Sites on the lives of processes and threads, and on their system calls. */
#include <bpf/bpf.h>

#include "runtime/bpf/sources/syscalls/hooks.h"

#define LIVES_SIZE (MAX_TASK_ID / 8)

#define BEGINS (1 << SONDE_PROCESS_BEGIN | 1 << SONDE_THREAD_BEGIN)
#define ENDS (1 << SONDE_PROCESS_END | 1 << SONDE_THREAD_END)
#define SYSCALLS (1 << SONDE_SYSCALL | 1 << SONDE_SYSCALL_RETURN)

static struct process_plan *plan;
static struct task_table programs;
/* Sets of events: those that have sites, and those that have sites for one program. */
static u32 events, filtered_events;
static int greeter;

static u64 event_of(const struct sonde_site *site)
{
	return site->param[SONDE_PARAM_EVENT];
}

static u64 processes_need(const struct sonde_run *run __maybe_unused, struct site_list sites)
{
	/* Each filter takes a cache line, as does each small part of the plan. */
	u64 need = sizeof(*plan) + (sites.n + 4ULL) * CACHE_LINE;

	vec_each(site, &sites) {
		events |= 1U << event_of(site) % 32;
		filtered_events |= site->symbol ? 1U << event_of(site) % 32 : 0;
	}
	programs = task_table_plan(sizeof(u64));
	return need + (events & (BEGINS | ENDS) ? LIVES_SIZE : 0) +
	       (filtered_events & ENDS ? task_table_need(&programs) : 0);
}

static int add_listener(struct site_group *listeners, const struct sonde_site *site)
{
	struct group_member *member = listeners->end++;

	member->site = site;
	if (!site_has_filter(site))
		return 0;
	member->filter = process_filter_create(site);
	return member->filter ? 0 : -1;
}

static int add_listeners(struct site_list sites)
{
	struct group_member *members = hook_alloc(sites.n * sizeof(*members)), *end = members;

	if (!members)
		return -1;
	for (u32 event = 0; event < SONDE_N_PROCESS_EVENTS; event++) {
		struct site_group *listeners = &plan->listeners[event];

		listeners->members = listeners->end = end;
		vec_each(site, &sites)
			if (event_of(site) == event && add_listener(listeners, site))
				return -1;
		end = listeners->end;
	}
	heap_fix(members, sites.n * sizeof(*members));
	return 0;
}

static int prepare_lives(void)
{
	plan->lives = hook_alloc(LIVES_SIZE);
	plan->greeting = hook_alloc(sizeof(*plan->greeting));
	if (!plan->lives || !plan->greeting ||
	    (filtered_events & ENDS && task_table_create(&programs)))
		return -1;
	plan->programs = programs;
	return 0;
}

static int prepare_processes(struct site_list sites)
{
	bpf_define("gives_tasks", 1);
	bpf_define("filters_syscalls", filtered_events & SYSCALLS);
	hooks_prepare();
	plan = hook_alloc(sizeof(*plan));
	if (!plan || scope_prepare() || add_listeners(sites) ||
	    (events & (BEGINS | ENDS) && prepare_lives()))
		return -1;
	heap_fix(plan, sizeof(*plan));
	return 0;
}

static const bool *handlers_of(u32 wanted)
{
	bool *handlers = handlers_create();

	for (u32 event = 0; event < SONDE_N_PROCESS_EVENTS; event++)
		if (wanted & 1 << event)
			handlers_add_group(handlers, &plan->listeners[event]);
	return handlers;
}

static int arm_lives(void)
{
	const struct hook hooks[] = {
		{ "sched_process_exit", 0, "process_on_exit", plan, handlers_of(ENDS) },
		{ "sched_process_exec", 2, "process_on_exec", plan, handlers_of(BEGINS | ENDS) },
		{ TRACEPOINT_OF_FORK, 1, "process_on_fork", plan, handlers_of(BEGINS) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++)
		if (hook_attach(&hooks[i]))
			return -1;
	greeter = hook_load(
		&(struct hook){ NULL, 0, "process_greet_next", plan, handlers_of(BEGINS) });
	return MIN(greeter, 0);
}

static int arm_syscall_event(enum sonde_process_event event, const char *tracepoint)
{
	if (!(events & 1 << event))
		return 0;
	return hook_attach(&(struct hook){ tracepoint, 1, "process_on_syscall",
					   &plan->listeners[event], handlers_of(1 << event) });
}

static int arm_processes(void)
{
	if (plan->lives && arm_lives())
		return -1;
	return arm_syscall_event(SONDE_SYSCALL, "sys_enter") ?:
		       arm_syscall_event(SONDE_SYSCALL_RETURN, "sys_exit");
}

/* Each turn is a hit like any other, and greets one task at most. */
static void greet_all(void)
{
	while (greeter && plan->greeting->next_id < MAX_TASK_ID && sonde_run_is_live(bpf_run)) {
		LIBBPF_OPTS(bpf_test_run_opts, options);

		if (bpf_prog_test_run_opts(greeter, &options))
			source_fail(NULL, "cannot visit the processes that are running: %m");
		if (sonde_run_readable(bpf_run))
			host_wake_reader();
	}
}

const struct event_source process_source = {
	.id = SONDE_SOURCE_PROCESS,
	.need = processes_need,
	.prepare = prepare_processes,
	.arm = arm_processes,
	.start = greet_all,
};
