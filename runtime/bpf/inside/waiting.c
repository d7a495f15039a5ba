// SPDX-License-Identifier: GPL-2.0
/* Visits the threads that are off the CPU. None is woken: its memory is read by its page tables. */
#include "runtime/bpf/inside/waiting.h"

#include "runtime/bpf/inside/devices.h"
#include "runtime/bpf/inside/tasks.h"
#include "runtime/core/calls/call_stack.h"

#define MAX_IDS_AT_ONCE 256

void run_live_site(struct context *context, const struct sonde_site *site);

/* The visitor cannot be preempted, but an interrupt's hit may come on top of it. */
OUT_OF_LINE u64 find_visited_task(void)
{
	return load_relaxed(&ROUND->visitor) == bpf_current_task() &&
			       ROUND->level == host_interrupt_level() ?
		       ROUND->visited :
		       0;
}

OUT_OF_LINE bool read_visited_memory(void *to, u64 from, u64 size)
{
	const u64 page_size = CONSTANT("page_size"), mm = FIELD(ROUND->visited, task_struct, mm);
	char *out = to;

	for (u64 part; size; out += part, from += part, size -= part) {
		u64 page = from < (u64)CONSTANT("user_end") ? page_of(mm, from) : 0;

		part = MIN(size, page_size - from % page_size);
		if (!page || bpf_read_kernel(out, part, page + from % page_size))
			return false;
	}
	return true;
}

/* They lie at the same place in each task's stack. */
u64 visited_user_registers(void)
{
	return bpf_user_registers() - CURRENT(stack) + FIELD(ROUND->visited, task_struct, stack);
}

static bool is_waiting(u64 task)
{
	return task && task != bpf_current_task() &&
	       !(HAS(task_struct, on_cpu) && FIELD(task, task_struct, on_cpu)) &&
	       !FIELD(task, task_struct, exit_state);
}

/* The agent runs this until no id is left. A task that is ending cannot look any up. */
ENTRY(visit_next_waiting, const struct sonde_site *site)
{
	u64 id = ROUND->next_id, task = 0;

	if (!CURRENT(thread_pid))
		return;
	for (u32 i = 0; !task && i < MAX_IDS_AT_ONCE && id < MAX_TASK_ID; i++) {
		task = take_task(&id);
		task = is_waiting(task) ? task : 0;
	}
	if (task) {
		context->task = ROUND->visited = task;
		ROUND->level = host_interrupt_level();
		store_release(&ROUND->visitor, bpf_current_task());
		run_live_site(context, site);
		store_release(&ROUND->visitor, 0);
	}
	if (context->must_retry)
		return;
	ROUND->next_id = id;
	ROUND->n_visits += task != 0;
}
