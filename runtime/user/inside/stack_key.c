// SPDX-License-Identifier: GPL-2.0
/*
 * A number for the current stack, at a few nanoseconds a frame. A script that meets the same stacks
 * again and again keys its arrays by that, and has each stack unwound in full only once.
 *
 * Nearly all frames have a fixed size, or a frame pointer. So each virtual CPU remembers the step
 * from an address to its caller, and only a stack with some other frame is left to core's unwinder.
 */
#include "runtime/core/run/run.h"
#include "runtime/core/stacks/eh_frame.h"
#include "runtime/core/stacks/user_stack.h"
#include "runtime/user/inside/inside.h"

#define STEP_BITS 13
/* A stack pointer that is further than this from the top of its thread's stack is on another. */
#define MAX_OWN_STACK (64 * MIB)
#define MAX_GUESSED_FRAME (8 * MIB)

enum step_kind {
	STEP_BY_SP,
	STEP_BY_FP,
	STEP_GUESSED, /* by the frame pointer, for lack of rules */
	STEP_NONE,    /* the frame is the outermost */
	STEP_UNUSUAL,
};

struct unwind_step {
	u64 address;
	const struct layout *layout; /* in which the address means this; none is ever freed */
	s32 to_top;		     /* from the register to the caller's stack pointer */
	s16 to_fp; /* from there to the caller's frame pointer, if that is saved */
	u8 kind;
	u8 layer;
};

/*
 * The kernel puts the arguments above the first thread's stack, and a C library keeps what it knows
 * of any other thread above that one's.
 */
static u64 top_of_own_stack(const struct thread *thread)
{
	return thread->tid == thread->pid ? thread->strings[HOST_ARGUMENTS].start : thread->pointer;
}

/*
 * A thread's own stack lasts as long as the thread, so what could once be read of it needs no
 * system call again. Any other, such as a fiber's, lies beyond a page that cannot be read.
 */
static OUT_OF_LINE void explore_own_stack(struct thread *thread, u64 sp)
{
	struct own_stack *own = &thread->own_stack;
	u8 byte;

	if (!own->end)
		own->start = own->end = ROUND_UP(top_of_own_stack(thread), PAGE);
	if (sp < own->floor || own->end - sp > MAX_OWN_STACK)
		return;
	for (u64 page = sp & -PAGE; page < own->start; page += PAGE) {
		if (!host_read(&byte, page, sizeof(byte), true)) {
			own->floor = page + PAGE;
			return;
		}
	}
	own->start = MIN(own->start, sp & -PAGE);
}

/* Returns 0 for what cannot be read. */
static OUT_OF_LINE u64 read_with_care(u64 address)
{
	u64 word;

	return host_read(&word, address, sizeof(word), true) ? word : 0;
}

static ALWAYS_INLINE u64 read_stack(struct host_range safe, u64 address)
{
	if (likely(address >= safe.start && address < safe.end && !(address % sizeof(u64))))
		return *(const u64 *)address;
	return read_with_care(address);
}

static void simplify(const struct unwind_rules *rules, struct unwind_step *step)
{
	const struct unwind_rule *top = &rules->cfa, *pc = &rules->of[UNWIND_PC];
	const struct unwind_rule *fp = &rules->of[UNWIND_FP];

	if (pc->kind == RULE_UNDEFINED) {
		step->kind = STEP_NONE;
		return;
	}
	if (top->kind != RULE_REGISTER || (top->base != UNWIND_SP && top->base != UNWIND_FP) ||
	    pc->kind != RULE_AT_OFFSET || (u64)pc->value != return_slot(0) ||
	    rules->of[UNWIND_SP].kind != RULE_SAME)
		return;
	if (fp->kind == RULE_AT_OFFSET && fp->value && fp->value == (s16)fp->value)
		step->to_fp = (s16)fp->value;
	else if (fp->kind != RULE_SAME)
		return;
	step->kind = top->base == UNWIND_SP ? STEP_BY_SP : STEP_BY_FP;
	step->to_top = top->value;
}

static struct unwind_step find_step(struct sonde_unwinder *unwinder, u64 pc, u64 address)
{
	struct unwind_step step = { .kind = STEP_UNUSUAL };
	enum rules_result result = RULES_ABSENT;
	struct sonde_mapping mapping = {};

	if (host_find_mapping(pc, &mapping)) {
		/* An interpreter's frames stand for others, which their addresses do not tell. */
		if (mapping.image->python.support)
			return step;
		sonde_unwind_start(unwinder, true);
		result = sonde_eh_frame_rules(&mapping.image->eh_frame, address - mapping.bias,
					      unwinder);
	}
	if (result == RULES_FOUND && !unwinder->in_signal_frame)
		simplify(&unwinder->rules, &step);
	else if (result == RULES_ABSENT && true_caller(pc) == pc &&
		 !(mapping.image && mapping.image->may_have_more_rules))
		step = (struct unwind_step){ .kind = STEP_GUESSED,
					     .to_top = 2 * sizeof(u64),
					     .to_fp = -2 * (s16)sizeof(u64) };
	step.layer = (u8)mapping.layer;
	return step;
}

/* The thread may be killed at any point, so the step is no address's until it is whole. */
static OUT_OF_LINE void learn_step(struct sonde_ctx *c, struct unwind_step *step, u64 pc,
				   u64 address, const struct layout *layout)
{
	sonde_stack_start(c, -1);
	step->layout = NULL;
	interrupt_fence();
	*step = find_step(sonde_stack_of(c)->unwinder, pc, address);
	step->address = address;
	store_release(&step->layout, layout);
}

static ALWAYS_INLINE u64 add_to_key(u64 key, u64 pc, u64 layer)
{
	return scramble(key ^ pc ^ layer << 56) + key * GOLDEN_RATIO;
}

/* Returns 0 if the stack has an unusual frame. */
static u64 key_by_steps(struct sonde_ctx *c, struct thread *thread, const struct layout *layout)
{
	u64 pc = thread->registers[REGISTER_PC], sp = thread->registers[REGISTER_SP];
	u64 fp = thread->registers[UNWIND_FP], key = GOLDEN_RATIO;
	u64 address = pc - sonde_at_return(c);
	struct unwind_step *steps = thread->vcpu->steps;
	struct host_range safe = {};

	if (unlikely(sp < thread->own_stack.start || !thread->own_stack.end))
		explore_own_stack(thread, sp);
	if (likely(sp >= thread->own_stack.start))
		safe = (struct host_range){ sp, thread->own_stack.end };
	for (s64 left = run_limit(cpu_of(c)->run, SONDE_MAXBACKTRACE); pc && left--;
	     address = pc - 1) {
		struct unwind_step *step = &steps[address * GOLDEN_RATIO >> (64 - STEP_BITS)];

		if (unlikely(step->address != address || step->layout != layout))
			learn_step(c, step, pc, address, layout);
		key = add_to_key(key, pc, step->layer);
		if (step->kind == STEP_UNUSUAL)
			return 0;
		if (step->kind == STEP_NONE || (step->kind == STEP_GUESSED &&
						(fp - sp > MAX_GUESSED_FRAME || fp % sizeof(u64))))
			break;
		sp = (step->kind == STEP_BY_SP ? sp : fp) + step->to_top;
		if (step->to_fp)
			fp = read_stack(safe, sp + step->to_fp);
		pc = read_stack(safe, return_slot(sp));
	}
	return key;
}

static OUT_OF_LINE u64 key_by_rules(struct sonde_ctx *c)
{
	const struct sonde_stack *stack = sonde_user_stack(c);
	u64 key = GOLDEN_RATIO;

	for (u32 i = 0; i < stack->depth; i++)
		key = add_to_key(key, stack->frames[i].address, stack->frames[i].layer);
	return key;
}

s64 sonde_p_ustack_key(struct sonde_ctx *c)
{
	struct thread *thread = this_thread();
	const struct layout *layout;
	u64 key = 0;

	if (!thread->frame || thread->remote) {
		sonde_fail(c, SONDE_ERROR_FAULT, "this probe is not in the code of a program",
			   NULL);
		return 0;
	}
	if (unlikely(!thread->vcpu->steps))
		thread->vcpu->steps = host_alloc(sizeof(struct unwind_step) << STEP_BITS, true);
	layout = load_acquire(&thread->anchors->layout);
	if (likely(thread->vcpu->steps && layout))
		key = key_by_steps(c, thread, layout);
	return (s64)(key ?: key_by_rules(c));
}
