// SPDX-License-Identifier: GPL-2.0
/* What core needs to know of the current thread, to walk its user stack. */
#include <linux/sched.h>
#include <linux/uprobes.h>

#include "runtime/core/host.h"
#include "runtime/core/stacks/user_stack.h"
#include "runtime/kernel/cpu/stack.h"
#include "runtime/kernel/sources/waiting.h"

/* In begin, end and error handlers, the current process is ours and of no interest. */
bool host_in_process(struct sonde_ctx *c)
{
	return !site_is(c->site, ALONE) && current->mm &&
	       !(stack_task()->flags & (PF_KTHREAD | PF_IO_WORKER));
}

/* A handler may have interrupted the kernel as it frees these, so they are read with care. */
u64 host_displaced_return(u64 sp)
{
	const struct uprobe_task *state = stack_task()->utask;
	struct return_instance call = { .next = state ? state->return_instances : NULL };

	for (u32 i = 0; i < MAX_URETPROBE_DEPTH && call.next; i++) {
		if (!host_read(&call, (u64)call.next, sizeof(call), false))
			break;
		if (call.stack == cpu_sp_at_entry(sp))
			return call.orig_ret_vaddr;
	}
	return 0;
}

/* The instruction under a uprobe runs from a copy. */
u64 host_user_pc(struct sonde_ctx *c)
{
	const struct uprobe_task *state = stack_task()->utask;
	u64 pc = sonde_p_user_register(c, UNWIND_PC);

	return state && state->active_uprobe && pc == state->xol_vaddr ? state->vaddr : pc;
}

bool host_user_is_native(struct sonde_ctx *c)
{
	return cpu_user_is_native(c);
}

bool host_read_present(void *to, u64 from, u32 size)
{
	return host_read(to, from, size, true);
}

u64 host_time_run_on(u64 thread_state __always_unused)
{
	return 0;
}
