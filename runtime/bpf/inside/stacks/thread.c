// SPDX-License-Identifier: GPL-2.0
/* What core needs to know of the current thread, to walk its user stack. */
#include "runtime/bpf/inside/registers.h"
#include "runtime/bpf/inside/tasks.h"
#include "runtime/core/stacks/user_stack.h"
#include "runtime/bpf/inside/waiting.h"

/* In begin, end and error handlers, the current process is ours and of no interest. */
bool host_in_process(struct sonde_ctx *c)
{
	return !site_is(c->site, ALONE) && STACK_FIELD(mm) &&
	       !(STACK_FIELD(flags) & (PF_KTHREAD | PF_IO_WORKER));
}

/* The instruction under a uprobe runs from a copy. */
u64 host_user_pc(struct sonde_ctx *c)
{
	u64 pc = sonde_p_user_register(c, UNWIND_PC), state;

	if (!HAS(task_struct, utask))
		return pc;
	state = STACK_FIELD(utask);
	if (state && FIELD(state, uprobe_task, active_uprobe) &&
	    pc == FIELD(state, uprobe_task, xol_vaddr))
		return FIELD(state, uprobe_task, vaddr);
	return pc;
}

bool host_user_is_native(struct sonde_ctx *c)
{
	struct registers regs;

	if (sonde_p_user_mode(c))
		return (u16)((const struct registers *)c->regs)->cs == USER_CS;
	return read_user_registers(&regs) && (u16)regs.cs == USER_CS;
}

bool host_read_present(void *to, u64 from, u32 size)
{
	return host_read(to, from, size, true);
}

u64 host_time_run_on(u64 thread_state UNUSED)
{
	return 0;
}
