// SPDX-License-Identifier: GPL-2.0
/* The kernel's stacks and symbols, from its own unwinder and its own tables. */
#include <linux/module.h>
#include <linux/sched/task_stack.h>

#include "runtime/core/events/event.h"
#include "runtime/core/host.h"
#include "runtime/core/stacks/stack.h"
#include "runtime/kernel/stacks/images.h"
#include "runtime/kernel/sources/perf/interrupted.h"
#include "runtime/kernel/sources/source.h"
#include "runtime/kernel/cpu/stack.h"
#include "runtime/kernel/stacks/symbols.h"
#include "runtime/kernel/cpu/code.h"
#include "runtime/kernel/sources/waiting.h"

static void locate_with_image(struct sonde_ctx *c, u64 address, u32 layer, struct sonde_spot *spot)
{
	symbols_locate(c, address, layer, spot);
	if (!spot->symbol)
		return;
	spot->image = image_of_module(spot->object);
	spot->key = sonde_symbol_key(spot->symbol, spot->offset);
}

static const struct sonde_locator kernel_symbols = { .locate = symbols_locate };
static const struct sonde_locator kernel_lines = { .locate = locate_with_image };

/* Pushes the frames from where the unwinder stands, but for our own. */
static void push_frames(struct sonde_ctx *c, struct unwind_state *state)
{
	for (; !unwind_done(state); unwind_next_frame(state)) {
		struct sonde_frame frame = {
			.address = unwind_get_return_address(state),
			.kind = cpu_frame_is_exact(state) ? SONDE_FRAME_EXACT : SONDE_FRAME_RETURN,
		};

		if (!frame.address)
			return;
		if (!within_module(frame.address, THIS_MODULE) && !sonde_stack_push(c, frame))
			return;
	}
}

/*
 * A tracepoint with several users calls them from a loop, which is no more its place than
 * we are.
 */
static void skip_to_site(struct sonde_ctx *c, struct unwind_state *state)
{
	struct sonde_spot spot = {};

	while (!unwind_done(state) && within_module(unwind_get_return_address(state), THIS_MODULE))
		unwind_next_frame(state);
	symbols_locate(c, unwind_get_return_address(state), 0, &spot);
	if (spot.symbol && str_has_prefix(spot.symbol, "__traceiter_"))
		unwind_next_frame(state);
}

static bool is_same_function(struct sonde_ctx *c, u64 address, u64 other)
{
	struct sonde_spot spot = {};

	symbols_locate(c, address, 0, &spot);
	return spot.symbol && other - (address - spot.offset) < spot.size;
}

/*
 * The stack is the interrupt's, which came after the sampled instruction. It has the callers of
 * that instruction too if both lie in one function, and none of them once the kernel has been left.
 */
static void walk_precise_sample(struct sonde_ctx *c)
{
	struct sonde_frame first = { instruction_pointer(c->regs), SONDE_FRAME_EXACT };
	struct pt_regs *regs = interrupted_registers(c->regs);
	bool has_callers = regs && !user_mode(regs);
	struct unwind_state state;

	if (has_callers && !is_same_function(c, instruction_pointer(regs), first.address))
		first.address = instruction_pointer(regs);
	if (!sonde_stack_push(c, first) || !has_callers)
		return;
	unwind_start(&state, current, regs, NULL);
	push_frames(c, &state);
}

static void walk_task(struct sonde_ctx *c, struct task_struct *task, s64 last);

/*
 * A site without registers has called the handler, so its frames lie beyond ours. So has a system
 * call, whose registers are those of the process.
 */
static void walk(struct sonde_ctx *c, s64 last)
{
	struct pt_regs *regs = site_is(c->site, IN_SYSCALL) ? NULL : c->regs;
	const struct sonde_sample *sample = sonde_sample_of(c);
	struct unwind_state state;

	if (stack_task() != current) {
		walk_task(c, stack_task(), last);
		return;
	}
	sonde_stack_start(c, last);
	if (sample && sample->event->precision && !user_mode(regs)) {
		walk_precise_sample(c);
		return;
	}
	if (regs) {
		const struct sonde_frame first = {
			.address = instruction_pointer(regs),
			.kind = sonde_at_return(c) ? SONDE_FRAME_RETURN : SONDE_FRAME_EXACT,
		};

		if (user_mode(regs) || !sonde_stack_push(c, first))
			return;
	}
	unwind_start(&state, current, regs, NULL);
	if (!regs)
		skip_to_site(c, &state);
	push_frames(c, &state);
}

s64 sonde_p_addr(struct sonde_ctx *c)
{
	return c->regs && !user_mode(c->regs) ? instruction_pointer(c->regs) : 0;
}

s64 sonde_p_stack(struct sonde_ctx *c, s64 level)
{
	walk(c, level);
	return sonde_stack_at(c, level);
}

void sonde_p_backtrace(struct sonde_ctx *c, char *out, s64 last)
{
	walk(c, last);
	sonde_stack_addresses(c, out);
}

void sonde_p_sprint_backtrace(struct sonde_ctx *c, char *out)
{
	walk(c, -1);
	sonde_stack_names(c, out, &kernel_symbols);
}

void sonde_p_print_backtrace(struct sonde_ctx *c, s64 style)
{
	walk(c, -1);
	sonde_stack_print(c, style, &kernel_symbols);
}

void sonde_p_print_sample_backtrace(struct sonde_ctx *c)
{
	sonde_p_print_backtrace(c, SONDE_STACK_FULL);
}

void sonde_p_sprint_syms(struct sonde_ctx *c, char *out, const char *addresses)
{
	sonde_stack_parse(c, addresses);
	sonde_stack_names(c, out, &kernel_symbols);
}

void sonde_p_print_syms(struct sonde_ctx *c, const char *addresses)
{
	sonde_stack_parse(c, addresses);
	sonde_stack_print(c, SONDE_STACK_FULL, &kernel_symbols);
}

void sonde_p_ksymbol(struct sonde_ctx *c, char *out, s64 address, s64 part)
{
	sonde_symbol(c, out, address, part, &kernel_symbols);
}

void sonde_p_source_line(struct sonde_ctx *c, char *out, s64 address, s64 part)
{
	sonde_symbol(c, out, address, part, &kernel_lines);
}

/* Under RCU. A task that its own id leads back to is real, and lasts until the unlock. */
static bool is_task(struct task_struct *task)
{
	pid_t id;

	return host_read(&id, (u64)&task->pid, sizeof(id), false) &&
	       pid_task(find_pid_ns(id, &init_pid_ns), PIDTYPE_PID) == task;
}

/* The kernel warns if it has to unwind such a return in a task that can run. */
static bool awaits_probed_return(struct task_struct *task)
{
#ifdef CONFIG_RETHOOK
	return !llist_empty(&task->rethooks);
#else
	return false;
#endif
}

/* Under its pi_lock, this stays true. */
static bool is_asleep(struct task_struct *task)
{
	unsigned int state = READ_ONCE(task->__state);

	/* Whoever wakes it sets on_rq first. */
	smp_rmb();
	return state != TASK_RUNNING && state != TASK_WAKING && !READ_ONCE(task->on_rq);
}

static void push_task_frames(struct sonde_ctx *c, struct task_struct *task)
{
	struct unwind_state state;

	unwind_start(&state, task, NULL, NULL);
	push_frames(c, &state);
}

/* The lock keeps it from waking, and is only tried, since the probed code may hold it. */
static bool push_if_asleep(struct sonde_ctx *c, struct task_struct *task)
{
	unsigned long flags;
	bool asleep;

	if (!raw_spin_trylock_irqsave(&task->pi_lock, flags))
		return false;
	asleep = is_asleep(task);
	if (asleep)
		push_task_frames(c, task);
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return asleep;
}

/*
 * A stack that is given up is freed only after a grace period, or else reused, where the unwinder
 * keeps within its bounds. A task that has begun to exit may have lost it already.
 */
static void walk_task(struct sonde_ctx *c, struct task_struct *task, s64 last)
{
	const union sonde_value value = { .l = (s64)task };

	sonde_stack_start(c, last);
	rcu_read_lock();
	if (!is_task(task))
		sonde_fail(c, SONDE_ERROR_VALUE, "there is no task at %p", &value);
	else if (!(READ_ONCE(task->flags) & PF_EXITING) && !push_if_asleep(c, task) &&
		 !awaits_probed_return(task))
		push_task_frames(c, task);
	rcu_read_unlock();
}

void sonde_p_task_backtrace(struct sonde_ctx *c, char *out, s64 task)
{
	if ((struct task_struct *)task == stack_task())
		walk(c, -1);
	else
		walk_task(c, (struct task_struct *)task, -1);
	sonde_stack_addresses(c, out);
}

s64 sonde_p_stack_size(struct sonde_ctx *c)
{
	return THREAD_SIZE;
}

/* As the site found it, on whichever stack that was. */
s64 sonde_p_stack_unused(struct sonde_ctx *c)
{
	unsigned long sp = current_stack_pointer, end = (unsigned long)task_stack_page(current);
	struct pt_regs *regs = c->regs;

	if (regs && user_mode(regs))
		return THREAD_SIZE;
	if (regs && kernel_stack_pointer(regs) - end < THREAD_SIZE)
		sp = kernel_stack_pointer(regs);
	if (sp - end >= THREAD_SIZE)
		end = cpu_interrupt_stack_end(sp);
	return min_t(unsigned long, sp - end, THREAD_SIZE);
}
