// SPDX-License-Identifier: GPL-2.0
/*
 * The lives of processes and threads, and their system calls. No task is woken or interrupted to
 * run its own handler: that runs in the thread that forks it, or in the agent.
 */
#include "runtime/bpf/inside/syscalls/syscall.h"
#include "runtime/bpf/inside/syscalls/task_table.h"
#include "runtime/bpf/inside/tasks.h"

/* An xarray's node is tagged so, and has this many slots. */
#define NODE_TAG 2
#define NODE_SLOTS 64
#define MAX_IDS_AT_ONCE 256
#define GREETING_PATIENCE_NS SONDE_SECOND

static ALWAYS_INLINE void announce(struct context *context, const struct site_group *listeners,
				   u64 task, u64 program, void *regs)
{
	context->task = task;
	group_each(member, listeners)
		if (!member->filter || filter_matches(member->filter, task, program))
			hit_site(context, member->site, regs, NULL);
}

static OUT_OF_LINE void announce_life(struct context *context, const struct site_group *listeners,
				      u64 task, u64 program)
{
	if (listeners->members != listeners->end && hit_is_allowed(context))
		announce(context, listeners, task, program, NULL);
}

static bool asks_for(const struct site_group *listeners, u64 program)
{
	group_each(member, listeners)
		if (member->filter && member->filter->program == program)
			return true;
	return false;
}

static void remember_program(const struct process_plan *plan, u32 id, u64 program)
{
	struct task_slot *slot = task_slot_claim(&plan->programs, id);

	if (slot)
		slot->data[0] = program;
	else
		sonde_run_lose(THE_RUN, SONDE_LOST_TASKS, 1);
}

static u64 recall_program(const struct process_plan *plan, u32 id)
{
	struct task_slot *slot = plan->programs.slots ? task_slot_find(&plan->programs, id) : NULL;
	u64 program = slot ? slot->data[0] : 0;

	if (slot)
		task_slot_release(&plan->programs, slot, id);
	return program;
}

/* Begins a thread or a process, unless that has begun. Its end's listeners follow those of its
 * begin. */
static OUT_OF_LINE void begin(struct context *context, const struct process_plan *plan,
			      enum sonde_process_event event, u64 task, u64 program)
{
	u32 id = (u32)(event == SONDE_PROCESS_BEGIN ? FIELD(task, task_struct, tgid) :
						      FIELD(task, task_struct, pid));
	u64 bit = 1ULL << id % 64;

	if (__atomic_fetch_or(&plan->lives[id / 64], bit, __ATOMIC_SEQ_CST) & bit)
		return;
	if (asks_for(&plan->listeners[event + 1], program))
		remember_program(plan, id, program);
	announce_life(context, &plan->listeners[event], task, program);
}

static OUT_OF_LINE void end(struct context *context, const struct process_plan *plan,
			    enum sonde_process_event event, u32 id)
{
	u64 bit = 1ULL << id % 64;

	if (__atomic_fetch_and(&plan->lives[id / 64], ~bit, __ATOMIC_SEQ_CST) & bit)
		announce_life(context, &plan->listeners[event], bpf_current_task(),
			      recall_program(plan, id));
}

static void greet(struct context *context, const struct process_plan *plan, u64 task)
{
	u64 program, leader;

	if (!run_is_live() || !scope_shows_task(task) ||
	    FIELD(task, task_struct, flags) & (PF_EXITING | PF_KTHREAD))
		return;
	program = program_of(FIELD(task, task_struct, mm));
	if (!program)
		return;
	leader = FIELD(task, task_struct, group_leader);
	begin(context, plan, SONDE_PROCESS_BEGIN, leader, program);
	if (task != leader)
		begin(context, plan, SONDE_THREAD_BEGIN, task, program);
}

/* So that nothing ends before it has begun. The greeter cannot be preempted. */
static OUT_OF_LINE void await_greeting(const struct greeting *greeting, u32 process)
{
	u64 deadline = host_now_ns() + GREETING_PATIENCE_NS;

	while (load_acquire(&greeting->process) == process && host_now_ns() < deadline)
		;
}

/* Ends the current thread, which began with that id, and perhaps its process. */
static void see_off(struct context *context, const struct process_plan *plan, u32 thread,
		    bool process_too)
{
	u32 process = (u32)CURRENT(tgid);

	if (load_acquire(&plan->greeting->process) == process)
		await_greeting(plan->greeting, process);
	if (thread != process)
		end(context, plan, SONDE_THREAD_END, thread);
	if (process_too)
		end(context, plan, SONDE_PROCESS_END, process);
}

ENTRY(process_on_fork, const struct process_plan *plan)
{
	greet(context, plan, context->words[0]);
}

ENTRY(process_on_exec, const struct process_plan *plan)
{
	see_off(context, plan, (u32)context->words[1], true);
	greet(context, plan, bpf_current_task());
}

ENTRY(process_on_exit, const struct process_plan *plan)
{
	see_off(context, plan, (u32)CURRENT(pid), !FIELD(CURRENT(signal), signal_struct, live));
}

u64 take_task(u64 *id)
{
	u64 namespace = FIELD(CURRENT(thread_pid) + OFFSET_OF(pid, numbers), upid, ns);
	u64 entry = FIELD(namespace, pid_namespace, idr.idr_rt.xa_head), shift = 0, link;

	if (*id >> FIELD(entry - NODE_TAG, xa_node, shift) >= NODE_SLOTS) {
		*id = MAX_TASK_ID;
		return 0;
	}
	for (u32 depth = 0; entry % 4 == NODE_TAG && depth < 8; depth++) {
		u64 node = entry - NODE_TAG;

		shift = FIELD(node, xa_node, shift);
		entry = peek(node + OFFSET_OF(xa_node, slots) + (*id >> shift) % NODE_SLOTS * 8, 8);
	}
	*id = ((*id >> shift) + 1) << shift;
	link = entry && entry % 4 == 0 ? peek(entry + OFFSET_OF(pid, tasks), 8) : 0;
	return link ? link - OFFSET_OF(task_struct, pid_links) : 0;
}

/* The agent runs this until no id is left. The command of -c begins with its exec. */
ENTRY(process_greet_next, const struct process_plan *plan)
{
	struct greeting *greeting = plan->greeting;
	u64 task = 0;

	for (u32 i = 0; !task && i < MAX_IDS_AT_ONCE && greeting->next_id < MAX_TASK_ID; i++)
		task = take_task(&greeting->next_id);
	if (!task || FIELD(task, task_struct, pid) == (u64)SETTING(scope_command))
		return;
	__atomic_exchange_n(&greeting->process, FIELD(task, task_struct, tgid), __ATOMIC_SEQ_CST);
	greet(context, plan, task);
	store_release(&greeting->process, 0);
}

ENTRY(find_own_process, u64 key UNUSED)
{
	context->words[0] = CURRENT(tgid);
}

ENTRY(process_on_syscall, const struct site_group *listeners)
{
	struct registers copy;

	if (!scope_shows_current() || CURRENT(tgid) == (u64)RESULT_OF(find_own_process) ||
	    !hit_is_allowed(context))
		return;
	announce(context, listeners, bpf_current_task(),
		 SETTING(filters_syscalls) ? program_of(CURRENT(mm)) : 0,
		 copy_syscall_registers(context, &copy));
}
