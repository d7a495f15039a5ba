// SPDX-License-Identifier: GPL-2.0
/* The kernel's stacks, from its own unwinder, as they would be without BPF. */
#include "runtime/bpf/inside/registers.h"
#include "runtime/bpf/inside/stacks/files.h"
#include "runtime/bpf/inside/stacks/symbols.h"
#include "runtime/bpf/inside/stacks/task_stack.h"
#include "runtime/bpf/inside/tasks.h"
#include "runtime/core/events/event.h"
#include "runtime/bpf/inside/waiting.h"

#define MAX_TRACE 256
/* How far into a function the call that ftrace makes there can end. */
#define FTRACE_CALL_END 9

s64 bpf_trace_stack(u64 context, u64 *to, u64 size, u64 flags) HELPER(get_stack, "cbzk");

/* What is left of the addresses that the kernel has given. */
struct trace {
	const u64 *at, *end;
	enum code_role last; /* of the one that was taken last */
};

static void locate_with_image(struct sonde_ctx *c, u64 address, u32 layer, struct sonde_spot *spot)
{
	const struct known_file *file;

	symbols_locate(c, address, layer, spot);
	file = SETTING(has_kernel_lines) && spot->symbol ? file_of_module(spot->object) : NULL;
	if (!file)
		return;
	spot->image = load_acquire(&file->image);
	spot->key = sonde_symbol_key(spot->symbol, spot->offset);
}

static const struct sonde_locator kernel_symbols = { .locate = symbols_locate };
static const struct sonde_locator kernel_lines = { .locate = locate_with_image };

static u64 take(struct sonde_ctx *c, struct trace *trace)
{
	trace->last = role_of(c, *trace->at);
	return *trace->at++;
}

static bool skip_if(struct trace *trace, bool condition)
{
	trace->at += condition && trace->at < trace->end;
	return condition;
}

static bool is_next(struct sonde_ctx *c, const struct trace *trace, enum code_role role)
{
	return trace->at < trace->end && role_of(c, *trace->at) == role;
}

/* After a trampoline comes the function that has called it. Newer kernels jump there instead. */
static void skip_ftrace_call(struct sonde_ctx *c, struct trace *trace)
{
	struct sonde_spot spot = {};

	if (trace->at < trace->end)
		symbols_locate(c, *trace->at, 0, &spot);
	skip_if(trace, spot.symbol && spot.offset <= FTRACE_CALL_END);
}

/*
 * A function with fexit enters a trampoline, which calls the rest of it. Returns false if no more
 * frames are wanted.
 */
static bool push_frames(struct sonde_ctx *c, struct trace *trace)
{
	while (trace->at < trace->end) {
		enum code_role callee = trace->last;
		struct sonde_frame frame = {
			.address = take(c, trace),
			.kind = callee == CODE_OF_ENTRY ? SONDE_FRAME_EXACT : SONDE_FRAME_RETURN,
		};

		if (trace->last == CODE_OF_TRAMPOLINE && callee != CODE_OF_BPF)
			skip_ftrace_call(c, trace);
		else if (trace->last != CODE_OF_TRAMPOLINE && !sonde_stack_push(c, frame))
			return false;
	}
	return true;
}

/* The place of the registers, if there are any, has been pushed already. */
static void skip_to_site(struct sonde_ctx *c, struct trace *trace, const struct registers *regs)
{
	if (regs && (site_is(c->site, A_SAMPLE) || !is_next(c, trace, CODE_OF_BPF))) {
		trace->last = role_of(c, regs->ip) == CODE_OF_BPF ? CODE_OF_BPF : CODE_PLAIN;
		skip_if(trace, true);
		return;
	}
	while (is_next(c, trace, CODE_OF_BPF))
		trace->at++;
	if (!skip_if(trace, is_next(c, trace, CODE_OF_TRAMPOLINE)) || !regs)
		return;
	skip_ftrace_call(c, trace);
	skip_if(trace, sonde_at_return(c) && *trace->at == regs->ip);
}

/* The agent runs a timer's handler in an interrupt, if there is another processor. */
static void skip_to_interrupted(struct sonde_ctx *c, struct trace *trace)
{
	while (trace->at < trace->end && trace->last != CODE_OF_ENTRY)
		take(c, trace);
}

/*
 * The stack of a precise sample is the interrupt's, which came after the sampled instruction. It
 * has the callers of that instruction too if both lie in one function.
 */
static void match_precise_sample(struct sonde_ctx *c, u64 interrupted)
{
	struct sonde_frame *first = sonde_stack_of(c)->frames;
	struct sonde_spot spot = {};

	symbols_locate(c, interrupted, 0, &spot);
	if (first->address - (interrupted - spot.offset) >= spot.size)
		first->address = interrupted;
}

static void push_callers(struct sonde_ctx *c, const struct registers *regs)
{
	const struct sonde_sample *sample = sonde_sample_of(c);
	u64 addresses[MAX_TRACE + 1];
	s64 count = bpf_trace_stack(0, addresses, MAX_TRACE * sizeof(u64), 0) >> 3;
	struct trace trace = { addresses, addresses + MAX(count, 0), CODE_PLAIN };

	if (count > 0 && sample && sample->event->precision)
		match_precise_sample(c, addresses[0]);
	if (!regs && site_is(c->site, TIMED))
		skip_to_interrupted(c, &trace);
	else
		skip_to_site(c, &trace, regs);
	if (push_frames(c, &trace) && (count < 0 || count >= MIN(SETTING(max_trace), MAX_TRACE)))
		sonde_stack_cut(c, SONDE_LOST_FRAMES);
}

static void walk_task(struct sonde_ctx *c, u64 task);

/* The registers of a system call are those of the process. */
static void walk(struct sonde_ctx *c, s64 last)
{
	const struct registers *regs = site_is(c->site, IN_SYSCALL) ? NULL : c->regs;
	const u32 kind = sonde_at_return(c) ? SONDE_FRAME_RETURN : SONDE_FRAME_EXACT;

	sonde_stack_start(c, last);
	if (visited_task()) {
		if (can_unwind_tasks())
			walk_task(c, visited_task());
		return;
	}
	if (!regs || (!in_user_mode(regs) &&
		      sonde_stack_push(c, (struct sonde_frame){ .address = regs->ip, kind })))
		push_callers(c, regs);
}

static OUT_OF_LINE s64 interrupted_address(struct sonde_ctx *c)
{
	const struct sonde_stack *stack = sonde_stack_of(c);

	walk(c, 0);
	return stack->depth ? (s64)stack->frames->address : 0;
}

s64 sonde_p_addr(struct sonde_ctx *c)
{
	const struct registers *regs = c->regs;

	if (SETTING(has_timers) && !regs && site_is(c->site, TIMED))
		return interrupted_address(c);
	return regs && !in_user_mode(regs) ? (s64)regs->ip : 0;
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

/* One that its own id leads back to is real. */
static bool is_task(u64 task)
{
	return peek(FIELD(task, task_struct, thread_pid) + OFFSET_OF(pid, tasks), 8) ==
	       task + OFFSET_OF(task_struct, pid_links);
}

/* Changes whenever it has run. */
static u64 switches_of(u64 task)
{
	return FIELD(task, task_struct, nvcsw) + FIELD(task, task_struct, nivcsw);
}

static bool is_on_processor(u64 task)
{
	return HAS(task_struct, on_cpu) && FIELD(task, task_struct, on_cpu);
}

/* A task that runs meanwhile has no stack to show, nor has one that has begun to exit. */
static void walk_task(struct sonde_ctx *c, u64 task)
{
	u64 addresses[MAX_TRACE], switches = switches_of(task);
	struct trace trace = { addresses, addresses, CODE_PLAIN };

	if (is_on_processor(task) || FIELD(task, task_struct, flags) & PF_EXITING)
		return;
	trace.end += unwind_task(c, task, addresses, MAX_TRACE);
	if (!is_on_processor(task) && switches_of(task) == switches && push_frames(c, &trace) &&
	    trace.end == addresses + MAX_TRACE)
		sonde_stack_cut(c, SONDE_LOST_FRAMES);
}

void sonde_p_task_backtrace(struct sonde_ctx *c, char *out, s64 task)
{
	sonde_stack_start(c, -1);
	if ((u64)task == STACK_TASK)
		walk(c, -1);
	else if (!is_task(task))
		sonde_fail(c, SONDE_ERROR_VALUE, "there is no task at %p",
			   &(union sonde_value){ .l = task });
	else if (can_unwind_tasks())
		walk_task(c, task);
	else
		sonde_fail(c, SONDE_ERROR_VALUE,
			   "the stack of another task takes CAP_SYSLOG here, or the kernel runtime",
			   NULL);
	sonde_stack_addresses(c, out);
}

/* A thread's user-mode registers lie at the top of its stack. */
s64 sonde_p_stack_size(struct sonde_ctx *c UNUSED)
{
	return 1LL << bit_length(bpf_user_registers() - CURRENT(stack));
}

/* As the site found it if that can be told, and on whichever stack that was. */
s64 sonde_p_stack_unused(struct sonde_ctx *c)
{
	const struct registers *regs = c->regs;
	u64 size = sonde_p_stack_size(c);

	if (regs && in_user_mode(regs))
		return (s64)size;
	if (regs && regs->sp - CURRENT(stack) < size)
		return (s64)(regs->sp - CURRENT(stack));
	return (s64)(context_of(c)->kernel_stack & (size - 1));
}
