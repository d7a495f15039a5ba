// SPDX-License-Identifier: GPL-2.0
/* The signal handlers that a process had before the run, and those that it is to keep after it. */
#include <sys/syscall.h>

#include "runtime/user/tracer/tracer.h"

static bool get_action(struct task *task, int number, struct signal_action *action)
{
	return !task_syscall(task, SYS_rt_sigaction, number, 0, PROCESS_FIELD(scratch),
			     sizeof(action->mask)) &&
	       memory_read(task->memory, PROCESS_FIELD(scratch), action, sizeof(*action));
}

static bool set_action(struct task *task, int number, const struct signal_action *action)
{
	return memory_write(task->memory, PROCESS_FIELD(scratch), action, sizeof(*action)) &&
	       !task_syscall(task, SYS_rt_sigaction, number, PROCESS_FIELD(scratch), 0,
			     sizeof(action->mask));
}

void wrap_handlers(struct task *task)
{
	const u64 caught = caught_signals(task->tid);
	u64 handlers[MAX_SIGNAL] = {};
	struct signal_action action;

	for (int number = 1; number <= MAX_SIGNAL; number++) {
		u32 index = 0;

		if (!(caught & SIGNAL_BIT(number)) || !get_action(task, number, &action) ||
		    !handler_of(&action))
			continue;
		while (handlers[index] && handlers[index] != handler_of(&action))
			index++;
		handlers[index] = handler_of(&action);
		action.handler = landmarks.handler_stubs + (u64)index * STUB_SIZE;
		if (memory_write(task->memory, PROCESS_FIELD(handlers), handlers, sizeof(handlers)))
			set_action(task, number, &action);
	}
}

bool unwrap_handlers(struct task *task)
{
	const u64 caught = caught_signals(task->tid);
	u64 handlers[MAX_HANDLERS];
	struct signal_action action;

	if (!process_get(task->memory, handlers, &handlers) || !handlers[0])
		return true;
	for (int number = 1; number <= MAX_SIGNAL; number++) {
		u64 index;

		if (!(caught & SIGNAL_BIT(number)))
			continue;
		if (!get_action(task, number, &action))
			return false;
		index = (action.handler - landmarks.handler_stubs) / STUB_SIZE;
		if (index >= MAX_HANDLERS)
			continue;
		action.handler = handlers[index] & HANDLER_ADDRESS;
		if (!set_action(task, number, &action))
			return false;
	}
	return true;
}
