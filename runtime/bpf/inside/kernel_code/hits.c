// SPDX-License-Identifier: GPL-2.0
/* Hits in the kernel's code: from trampolines, which are fentry and fexit, and from kprobes. */
#include "runtime/bpf/inside/kernel_code/awaited.h"
#include "runtime/bpf/inside/kernel_code/loops.h"

#include "port_kprobe.h"

/* A call that begins before the run is live takes no slot, so its return runs no handler. */
static ALWAYS_INLINE void await_return(struct context *context, const struct code_place *place,
				       u64 stack, bool may_be_abandoned)
{
	u64 key = awaited_key(place->salt, stack);
	struct awaited_call *home = awaited_home(key), *call;

	if (unlikely(!run_is_live()))
		return;
	call = awaited_claim(home, may_be_abandoned ? key | awaited_stamp() : key);
	if (unlikely(!call)) {
		sonde_lose(&context->cpu->ctx, SONDE_LOST_KERNEL_RETURNS);
		return;
	}
	if (may_be_abandoned)
		call->stack = stack;
	if (!group_call(context, place->returns, context->words, call->saved))
		awaited_release(home, call);
}

static ALWAYS_INLINE void begin_call(struct context *context, const struct code_place *place,
				     u64 stack, bool may_be_abandoned)
{
	if (place->calls && !place->returns_first)
		group_hit(context, place->calls, context->words, NULL);
	if (place->returns)
		await_return(context, place, stack, may_be_abandoned);
	if (place->calls && place->returns_first)
		group_hit(context, place->calls, context->words, NULL);
}

static ALWAYS_INLINE void end_call(struct context *context, const struct code_place *place,
				   struct awaited_call *home, struct awaited_call *call)
{
	if (hit_is_allowed(context))
		group_return(context, place->returns, context->words, call->saved);
	awaited_release(home, call);
}

static ALWAYS_INLINE struct registers *registers_of(struct context *context)
{
	return (struct registers *)context->words;
}

/* Returns the address of the trampoline's context, which is the same at a call and its return. */
static ALWAYS_INLINE u64 address_of_words(const struct context *context,
					  const struct trampoline_context *layout)
{
	return context->words[layout->is_opaque ? 0 : layout->n_words];
}

static ALWAYS_INLINE void take_argument(struct context *context, const struct code_place *place,
					u32 n)
{
	if (place->contexts[AT_CALL].needs >> n & 1)
		*cpu_argument(registers_of(context), n) = cpu_widen_argument(
			context->words[n], place->arguments[n].bits, place->arguments[n].is_signed);
}

/* The place is a constant, so only what its handlers read is left of this and the next. */
ENTRY(on_fentry, const struct code_place *place)
{
	const struct trampoline_context *layout = &place->contexts[AT_CALL];
	struct registers *regs = registers_of(context);
	u64 stack = place->returns || layout->is_opaque ? address_of_words(context, layout) : 0;

	if (!hit_is_allowed(context))
		return;
	if (layout->is_opaque)
		bpf_read_kernel(context->words, layout->n_words * sizeof(u64), stack);
#pragma unroll
	for (u32 n = 0; n < TRAMPOLINE_ARGUMENTS; n++)
		take_argument(context, place, n);
	if (layout->needs & NEEDS_IP)
		regs->ip = place->ip;
	if (layout->needs & NEEDS_SP)
		regs->sp = cpu_sp_under_trampoline(context->kernel_stack, place->ip);
	cpu_set_kernel_mode(regs);
	begin_call(context, place, stack, false);
}

ENTRY(on_fexit, const struct code_place *place)
{
	const struct trampoline_context *layout = &place->contexts[AT_RETURN];
	struct registers *regs = registers_of(context);
	u64 stack = address_of_words(context, layout), key = awaited_key(place->salt, stack);
	struct awaited_call *home = awaited_home(key), *call = awaited_find(home, key);

	if (!call)
		return;
	if (layout->needs & NEEDS_RESULT)
		*cpu_result(regs) =
			layout->is_opaque ?
				peek(stack + place->n_arguments * sizeof(u64), sizeof(u64)) :
				context->words[place->n_arguments];
	if (layout->needs & (NEEDS_IP | NEEDS_SP))
		cpu_set_returned(regs, cpu_sp_under_trampoline(context->kernel_stack, place->ip));
	cpu_set_kernel_mode(regs);
	end_call(context, place, home, call);
}

ENTRY(on_kprobe, const struct code_place *place)
{
	struct registers *regs = registers_of(context);

	if (!hit_is_allowed(context))
		return;
	regs->ip = cpu_kprobe_address(regs);
	if (!SETTING(has_loops) || !(place->flags & LOOP_FLAGS))
		begin_call(context, place, regs->sp, true);
	else if (!loops_take_pass(context, place) && place->returns)
		await_return(context, place, regs->sp, true);
}

/* The kernel gives no cookie if it takes the function for another. */
static ALWAYS_INLINE bool is_known(struct context *context, const struct code_place *place)
{
	if (unlikely(!place) && run_is_live())
		sonde_lose(&context->cpu->ctx, SONDE_LOST_CONTEXT);
	return place;
}

ENTRY(on_kprobe_multi, const struct code_place *place)
{
	struct registers *regs = registers_of(context);

	if (!is_known(context, place) || !hit_is_allowed(context))
		return;
	regs->ip = place->ip;
	cpu_set_kernel_mode(regs);
	begin_call(context, place, regs->sp, true);
}

ENTRY(on_kretprobe, const struct code_place *place)
{
	struct awaited_call *home, *call;
	u64 key;

	if (!is_known(context, place))
		return;
	key = awaited_key(place->salt, cpu_sp_at_call(registers_of(context)));
	home = awaited_home(key);
	call = awaited_find(home, key);
	if (call)
		end_call(context, place, home, call);
}
