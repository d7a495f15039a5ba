// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/inside/uprobes/returns.h"

#include "runtime/bpf/inside/uprobes/calls.h"
#include "runtime/bpf/inside/uprobes/untouched.h"
#include "runtime/core/stacks/user_stack.h"
#include "runtime/bpf/inside/waiting.h"

#include "port_code.h"

/* The kernel replaces no more return addresses than this in a thread. */
#define MAX_LEAPS 64

const struct user_call *host_user_call(struct sonde_ctx *c)
{
	return context_of(c)->detail;
}

u64 host_displaced_return(u64 sp)
{
	u64 state = STACK_FIELD(utask);
	u64 call = state ? FIELD(state, uprobe_task, return_instances) : 0;

	for (u32 i = 0; i < MAX_LEAPS && call; i++, call = FIELD(call, return_instance, next))
		if (FIELD(call, return_instance, stack) == sp - sizeof(u64))
			return FIELD(call, return_instance, orig_ret_vaddr);
	return 0;
}

static void lose_returns(u32 count)
{
	sonde_run_lose(THE_RUN, SONDE_LOST_USER_RETURNS, count);
}

/* Go's own handlers of signals, and C, run on stacks that do not move. */
static OUT_OF_LINE void find_goroutine(s32 slot, struct user_frame *frame)
{
	u64 goroutine, stack[2];

	if (!read_user_patiently(&goroutine, cpu_thread_pointer() + slot, sizeof(goroutine)) ||
	    !read_user_patiently(stack, goroutine, sizeof(stack)) ||
	    frame->sp - stack[0] >= stack[1] - stack[0])
		return;
	frame->goroutine = goroutine;
	frame->sp -= stack[1];
}

/* Returns whether the return address has been replaced. The kernel's for that starts a page. */
static ALWAYS_INLINE bool describe_frame(const struct site_group *group,
					 const struct registers *regs, struct user_frame *frame)
{
	const struct user_probe *probe = group->detail;
	u64 displaced = 0;

	*frame = (struct user_frame){ .sp = regs->sp };
	read_user_patiently(&frame->caller, regs->sp, cpu_user_word_size(regs));
	if (unlikely(probe->goroutine_slot))
		find_goroutine(probe->goroutine_slot, frame);
	else
		frame->preserved = cpu_hash_preserved(regs);
	if (unlikely(!(frame->caller & (CONSTANT("page_size") - 1))))
		displaced = host_displaced_return(regs->sp + sizeof(u64));
	frame->caller = displaced ?: frame->caller;
	return displaced;
}

static OUT_OF_LINE bool is_jumped_to(struct context *context, struct call_bucket *bucket,
				     const struct user_frame *frame, bool is_jump)
{
	if (!bucket_lock(context, bucket))
		return false;
	is_jump = calls_jump_to(&bucket->calls, frame, is_jump);
	bucket_unlock(bucket);
	return is_jump;
}

/* Returns what is left over, to be freed. */
static ALWAYS_INLINE struct user_call *add_call(struct context *context, struct call_bucket *bucket,
						struct user_call *call, bool is_jump)
{
	if (!bucket_lock(context, bucket)) {
		lose_returns(!!call->function);
		call->earlier = NULL;
		return call;
	}
	call = calls_start(&bucket->calls, call, is_jump);
	bucket_unlock(bucket);
	return call;
}

void user_returns_enter(struct context *context, const struct site_group *group)
{
	const u32 process = (u32)CURRENT(tgid);
	struct registers *regs = registers_of(context);
	struct user_call *call = call_alloc(context, process);
	struct call_bucket *bucket;
	struct user_frame marked;
	bool is_jump;

	if (!call) {
		lose_returns(group->n_returns);
		group_call(context, group, regs, NULL);
		return;
	}
	call->function = group->n_returns ? group : NULL;
	is_jump = describe_frame(group, regs, &call->frame) || group->flags & SONDE_SITE_IN_TAIL;
	marked = call->frame;
	frame_toggle_mark(&marked, process);
	bucket = bucket_of(&marked);
	call->is_tail = !bucket_is_empty(bucket) && is_jumped_to(context, bucket, &marked, is_jump);
	context->detail = call;
	group_call(context, group, regs, call->saved);
	call->frame.goroutine = marked.goroutine;
	call = add_call(context, bucket, call, is_jump);
	if (unlikely(call))
		call_free(context, call);
}

/* Handlers find the registers as the return leaves them. */
static ALWAYS_INLINE void end_calls(struct context *context, struct user_call *latest)
{
	for (struct user_call *call = latest; call; call = call->earlier) {
		frame_toggle_mark(&call->frame, CURRENT(tgid));
		context->detail = call;
		if (call->function)
			group_return(context, call->function, registers_of(context), call->saved);
	}
	call_free(context, latest);
}

static OUT_OF_LINE bool jumps_to_callee(const struct site_group *group,
					const struct registers *regs)
{
	group_each(member, group)
		if (member->site->flags & SONDE_SITE_TAIL && cpu_takes_jump(member->site, regs))
			return true;
	return false;
}

/* The kernel replaces the address next, whoever awaits the return, unless it has too many. */
static OUT_OF_LINE void note_leap(struct user_call *call, bool is_replaced)
{
	call->leaps = (is_replaced ? call->leaps : 0) +
		      (FIELD(CURRENT(utask), uprobe_task, depth) < MAX_LEAPS);
	if (!call->leaps)
		lose_returns(1);
}

/* Returns it locked; or NULL, if it has no calls or cannot be had. */
static ALWAYS_INLINE struct call_bucket *open_bucket(struct context *context,
						     struct user_frame *frame)
{
	struct call_bucket *bucket;

	frame_toggle_mark(frame, CURRENT(tgid));
	bucket = bucket_of(frame);
	if (bucket_is_empty(bucket))
		return NULL;
	if (bucket_lock(context, bucket))
		return bucket;
	lose_returns(1);
	return NULL;
}

void user_returns_leave(struct context *context, const struct site_group *group)
{
	struct registers *regs = registers_of(context);
	struct user_call **link, *ended = NULL;
	struct user_frame frame;
	bool is_replaced = describe_frame(group, regs, &frame);
	struct call_bucket *bucket = open_bucket(context, &frame);
	u32 others;

	if (!bucket)
		return;
	link = calls_find(&bucket->calls, &frame, &others);
	if (!link) {
		if (others && group->flags & SONDE_SITE_EXIT)
			lose_returns(1);
	} else if (group_leaps(group)) {
		note_leap(*link, is_replaced);
	} else if (group->flags & SONDE_SITE_TAIL) {
		(*link)->in_transit = jumps_to_callee(group, regs);
	} else if (!is_replaced || !(*link)->leaps) {
		ended = calls_take(link);
	}
	bucket_unlock(bucket);
	if (!ended)
		return;
	regs->ip = frame.caller;
	regs->sp += cpu_user_word_size(regs);
	end_calls(context, ended);
}

static OUT_OF_LINE bool land(struct context *context, u64 sp)
{
	const struct registers *regs = registers_of(context);
	struct user_frame frame = { 0, sp, regs->ip, cpu_hash_preserved(regs) };
	struct call_bucket *bucket = open_bucket(context, &frame);
	struct user_call **link, *ended = NULL;

	if (!bucket)
		return false;
	link = calls_find(&bucket->calls, &frame, &(u32){ 0 });
	if (link && (*link)->leaps && !--(*link)->leaps)
		ended = calls_take(link);
	bucket_unlock(bucket);
	end_calls(context, ended);
	return link;
}

/* In 32-bit code, a function that returns a structure also takes its address off the stack. */
void user_returns_land(struct context *context)
{
	const struct registers *regs = registers_of(context);
	const u64 word = cpu_user_word_size(regs);

	if (!land(context, regs->sp - word) && word < sizeof(u64))
		land(context, regs->sp - 2 * word);
}
