// SPDX-License-Identifier: GPL-2.0
/*
 * Time is always charged to the innermost call, so each call learns its own share. One that begins
 * in an interrupt starts a path of its own, and takes that time from the call beneath it.
 */
#include "runtime/core/calls/call_stack.h"

#include "runtime/core/calls/call_stack_state.h"
#include "runtime/core/globals/reserve.h"
#include "runtime/core/cpu/unwind.h"
#include "runtime/core/calls/user_call.h"
#include "runtime/core/stacks/user_stack.h"

/* No thread has such a key. */
#define DEAD_THREAD U64_MAX
#define ANY_CALL 1
#define SOFT_INTERRUPT 1

/* Nor these: of a goroutine, and of the off-CPU time of a thread that runs goroutines. */
#define GOROUTINE_KEY(hash) ((hash) >> 2 | 1ULL << 62)
#define CARRIER_KEY(thread) ((thread) ^ 1ULL << 61)

/* More than the clocks of two threads, or a thread's and the reader's, can differ by. */
#define CLOCK_SKEW_NS 200

/* A stack pointer that is further off may be on another stack: a signal's, or a coroutine's. */
#define SAME_STACK 2048

static struct call_stack *stack_of(struct call_stacks *stacks, u64 key)
{
	u32 slot = slot_find(&stacks->slots, key);

	return slot == NO_SLOT ? NULL : &stacks->of[slot];
}

struct sonde_off_cpu *sonde_calls_off_cpu(struct sonde_run *run, u64 thread)
{
	struct call_stack *stack = stack_of(run->call_stacks, thread);

	if (!stack && unlikely(load_relaxed(&run->call_stacks->has_carriers)))
		stack = stack_of(run->call_stacks, CARRIER_KEY(thread));
	return stack ? &stack->off_cpu : NULL;
}

/* A goroutine is off the CPU when it is off its thread, or when that thread is. */
static OUT_OF_LINE void update_goroutine(struct call_stacks *stacks, struct call_stack *stack,
					 u64 thread, u64 now)
{
	struct call_stack *carrier = thread ? stack_of(stacks, CARRIER_KEY(thread)) : NULL;
	u32 slot = thread && !carrier ? slot_claim(&stacks->slots, CARRIER_KEY(thread)) : NO_SLOT;
	struct sonde_off_cpu *off_cpu = &stack->off_cpu;

	if (slot != NO_SLOT) {
		store_relaxed(&stacks->has_carriers, true);
		carrier = &stacks->of[slot];
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there are stacks */
		*carrier = (struct call_stack){};
	}
	if (carrier) {
		host_update_off_cpu(thread, now, &carrier->off_cpu);
		*off_cpu = carrier->off_cpu;
		carrier->off_cpu.blocked = carrier->off_cpu.preempted = 0;
	}
	if (stack->state == SONDE_GOROUTINE_RUNS)
		return;
	off_cpu->blocked = stack->state == SONDE_GOROUTINE_WAITS ? now - stack->last : 0;
	off_cpu->preempted = now - stack->last - off_cpu->blocked;
}

static ALWAYS_INLINE void update_off_cpu(struct call_stacks *stacks, struct call_stack *stack,
					 u64 thread, u64 now)
{
	if (unlikely(stack->is_goroutine))
		update_goroutine(stacks, stack, thread, now);
	else
		host_update_off_cpu(thread, now, &stack->off_cpu);
}

static ALWAYS_INLINE s64 thread_of(const struct call_stacks *stacks, const struct call_stack *stack)
{
	return stack->is_goroutine ? (s64)slot_key(&stacks->slots, (u32)(stack - stacks->of)) :
				     stack->id;
}

/* The facts are those of the CPU whose hit this is, or NULL. */
static ALWAYS_INLINE void charge(struct call_stacks *stacks, struct call_stack *stack, u64 now,
				 s64 *facts)
{
	struct sonde_off_cpu *off_cpu = &stack->off_cpu;
	struct open_call *call = stack->innermost;
	u64 span = now - stack->last;

	stack->last = now;
	while (call && unlikely(call->end))
		call = call->outer;
	if (unlikely(!call)) {
		off_cpu->blocked = off_cpu->preempted = 0;
		return;
	}
	call->self += span;
	if (likely(!(off_cpu->blocked | off_cpu->preempted)))
		return;
	off_cpu->blocked = MIN(off_cpu->blocked, span);
	off_cpu->preempted = MIN(off_cpu->preempted, span - off_cpu->blocked);
	call->blocked += off_cpu->blocked;
	call->preempted += off_cpu->preempted;
	if (facts) {
		facts[SONDE_CALL_THREAD] = thread_of(stacks, stack);
		facts[SONDE_CALL_WAIT_START] = (s64)(now - span);
		facts[SONDE_CALL_WAIT_BLOCKED] = (s64)off_cpu->blocked;
		facts[SONDE_CALL_WAIT_PREEMPTED] = (s64)off_cpu->preempted;
		facts[SONDE_CALL_WAIT_DEPTH] = call->depth;
		facts[SONDE_CALL_WAIT_SPAN] = (s64)span;
	}
	off_cpu->blocked = off_cpu->preempted = 0;
}

/* Its readings rise strictly, so a call's start tells it from all others of its thread. */
static ALWAYS_INLINE u64 advance(struct call_stacks *stacks, struct call_stack *stack, u64 thread,
				 u64 now, s64 *facts)
{
	now = MAX(now, stack->last + 1);
	update_off_cpu(stacks, stack, thread, now);
	charge(stacks, stack, now, facts);
	stack->last += stack->off_cpu.excused;
	return stack->last;
}

void sonde_calls_thread_died(struct sonde_run *run, u64 thread, u64 now)
{
	struct call_stacks *stacks = run->call_stacks;
	struct call_stack *stack = stack_of(stacks, thread),
			  *carrier = stack_of(stacks, CARRIER_KEY(thread));

	if (carrier)
		slot_release(&stacks->slots, (u32)(carrier - stacks->of));
	if (!stack)
		return;
	if (!stack->innermost) {
		slot_release(&stacks->slots, (u32)(stack - stacks->of));
		return;
	}
	advance(stacks, stack, thread, now, NULL);
	store_release(&stacks->slots.keys[stack - stacks->of], DEAD_THREAD);
}

static void end_calls_below(struct call_stack *stack, u64 sp, u64 now)
{
	for (struct open_call *call = stack->innermost; call && call->sp && call->sp <= sp;
	     call = call->outer)
		call->end = call->end ?: now;
}

void sonde_calls_unwound(struct sonde_run *run, u64 thread, u64 sp)
{
	struct call_stack *stack = run->call_stacks ? stack_of(run->call_stacks, thread) : NULL;

	if (stack)
		end_calls_below(stack, sp,
				advance(run->call_stacks, stack, thread, host_now_ns(), NULL));
}

static u64 goroutine_key(struct sonde_ctx *c, u64 goroutine)
{
	return GOROUTINE_KEY(scramble(goroutine ^ (u64)sonde_p_pid(c) << 41));
}

/* Go uses a goroutine's structure again, and the next one to have it finds the calls ended. */
s64 sonde_p_call_switch(struct sonde_ctx *c, s64 goroutine, s64 state)
{
	struct call_stacks *stacks = cpu_of(c)->run->call_stacks;
	u64 key = goroutine_key(c, (u64)goroutine), now;
	struct call_stack *stack = stack_of(stacks, key);
	bool ran;

	if (!stack || (u64)state > SONDE_GOROUTINE_ENDS)
		return 0;
	ran = stack->state == SONDE_GOROUTINE_RUNS;
	now = advance(stacks, stack, host_thread(c), (u64)sonde_p_monotonic_ns(c),
		      cpu_of(c)->ended_call);
	if (state == SONDE_GOROUTINE_ENDS)
		end_calls_below(stack, U64_MAX, now);
	stack->state = (u8)state;
	return ran != (state == SONDE_GOROUTINE_RUNS) ? (s64)key : 0;
}

/* The thread or goroutine whose call stack a hit is about. */
struct stack_owner {
	u64 key, thread;
	const struct user_call *call; /* NULL but at a return site in a program */
};

static ALWAYS_INLINE struct stack_owner owner_of(struct sonde_ctx *c)
{
	struct stack_owner owner = { .thread = host_thread(c) };

	if (site_is(c->site, IN_PROGRAM_CODE) && c->site->flags & SONDE_SITE_RETURN)
		owner.call = host_user_call(c);
	owner.key = owner.call && unlikely(owner.call->frame.goroutine) ?
			    goroutine_key(c, owner.call->frame.goroutine) :
			    owner.thread;
	return owner;
}

s64 sonde_p_call_goroutine(struct sonde_ctx *c)
{
	const struct stack_owner owner = owner_of(c);

	return owner.key == owner.thread ? 0 : (s64)owner.key;
}

/* A CPU's next hit is mostly in the same thread. */
static ALWAYS_INLINE struct call_stack *find_stack(struct sonde_cpu *cpu, u64 key)
{
	struct call_stacks *stacks = cpu->run->call_stacks;

	if (slot_key(&stacks->slots, cpu->call_stack) != key) {
		u32 slot = slot_find(&stacks->slots, key);

		if (slot == NO_SLOT)
			return NULL;
		cpu->call_stack = slot;
	}
	return &stacks->of[cpu->call_stack];
}

static ALWAYS_INLINE struct call_stack *create_stack(struct sonde_cpu *cpu,
						     const struct stack_owner *owner, u64 now)
{
	struct call_stacks *stacks = cpu->run->call_stacks;
	u32 slot = slot_claim(&stacks->slots, owner->key);
	struct call_stack *stack;

	if (slot == NO_SLOT)
		return NULL;
	cpu->call_stack = slot;
	stack = &stacks->of[slot];
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a script with calls has stacks */
	*stack = (struct call_stack){ .last = now, .is_goroutine = owner->key != owner->thread };
	update_off_cpu(stacks, stack, owner->thread, now);
	stack->off_cpu.blocked = stack->off_cpu.preempted = 0;
	stack->last += stack->off_cpu.excused;
	return stack;
}

/* Only user code jumps out of functions, but any code can leave a range of lines. */
static ALWAYS_INLINE u64 stack_pointer(struct sonde_ctx *c, const struct stack_owner *owner)
{
	if (owner->call)
		return owner->call->frame.sp;
	return c->regs && !(c->site->flags & SONDE_SITE_RETURN) ?
		       (u64)sonde_p_register(c, UNWIND_SP) :
		       0;
}

/* CPUs that add a path at the same moment may each take the last room. The table allows for it. */
static ALWAYS_INLINE bool has_room_for_path(struct call_stacks *stacks, u64 path)
{
	for (u64 at = path >> 32;; at++) {
		u64 *slot = &stacks->paths[at & stacks->paths_mask], seen = load_relaxed(slot);

		if (unlikely(!seen)) {
			if (load_relaxed(&stacks->n_paths) >= stacks->max_paths)
				return false;
			if (__atomic_compare_exchange_n(slot, &seen, path, false, __ATOMIC_RELAXED,
							__ATOMIC_RELAXED))
				return __atomic_add_fetch(&stacks->n_paths, 1, __ATOMIC_RELAXED);
		}
		if (likely(seen == path))
			return true;
	}
}

static ALWAYS_INLINE struct open_call *caller_of(const struct open_call *call)
{
	return call->outer && call->outer->level == call->level ? call->outer : NULL;
}

/* A soft interrupt often does a call's own work, as when that sends a packet. A hard one does not.
 */
static ALWAYS_INLINE bool admits_nested(const struct call_stack *stack)
{
	const struct open_call *call = stack ? stack->innermost : NULL;

	return call && host_interrupt_level() <= MAX(call->level, SOFT_INTERRUPT);
}

bool sonde_calls_admit_nested(struct sonde_run *run, u64 thread)
{
	return run->call_stacks && admits_nested(stack_of(run->call_stacks, thread));
}

/* Idle tasks share a tid. An interrupt may get a stack beside that of the thread which it is in. */
static OUT_OF_LINE s32 id_for_stack(struct sonde_ctx *c)
{
	const u32 level = host_interrupt_level();
	const s64 tid = level ? 0 : sonde_p_tid(c);

	return (s32)(tid ?: -1 - (sonde_p_cpu(c) << 2 | level));
}

static ALWAYS_INLINE s64 begin_call(struct sonde_ctx *c, bool pruning)
{
	struct sonde_cpu *cpu = cpu_of(c);
	const struct stack_owner owner = owner_of(c);
	struct call_stack *stack = find_stack(cpu, owner.key);
	struct open_call *call, *outer;
	u64 now;

	if (c->site->flags & SONDE_SITE_NESTED && !admits_nested(stack)) {
		cpu->skips_return = true;
		return 0;
	}
	now = (u64)sonde_p_monotonic_ns(c);
	call = sonde_alloc(cpu, sizeof(*call));
	if (unlikely(!call))
		stack = NULL;
	else if (stack)
		advance(cpu->run->call_stacks, stack, owner.thread, now, cpu->ended_call);
	else
		stack = create_stack(cpu, &owner, now);
	if (unlikely(!stack)) {
		if (call)
			sonde_pool_free(&cpu->cache, call, sizeof(*call));
		sonde_lose(c, SONDE_LOST_CALLS);
		return 0;
	}
	if (!pruning) {
		cpu->call_ns = now;
		if (!stack->id)
			stack->id = id_for_stack(c);
		cpu->ended_call[SONDE_CALL_THREAD] = thread_of(cpu->run->call_stacks, stack);
	}
	outer = stack->innermost;
	call->outer = outer;
	call->key = (u64)sonde_p_site_key(c);
	call->start = stack->last;
	call->end = call->self = call->blocked = call->preempted = 0;
	call->sp = stack_pointer(c, &owner);
	call->returns_to = owner.call ? owner.call->frame.caller : 0;
	call->level = host_interrupt_level();
	call->depth = outer ? outer->depth + 1 : 1;
	outer = caller_of(call);
	call->caller = outer ? outer->path : 0;
	call->path = scramble(scramble(call->caller) + call->key) | 1;
	call->is_pruned = pruning && ((outer && outer->is_pruned) ||
				      !has_room_for_path(cpu->run->call_stacks, call->path));
	if (unlikely(call->is_pruned)) {
		call->path = call->caller;
		memset(call->inner, 0, sizeof(call->inner));
	}
	stack->innermost = call;
	return (s64)call->start;
}

s64 sonde_p_call_begin(struct sonde_ctx *c)
{
	return begin_call(c, false);
}

s64 sonde_p_call_begin_pruning(struct sonde_ctx *c)
{
	return begin_call(c, true);
}

/* Without a path, a report cannot add up the totals for itself. */
static OUT_OF_LINE void end_pruned(const struct open_call *call, s64 *facts)
{
	const u64 own[] = { call->self, call->blocked, call->preempted };
	struct open_call *caller = caller_of(call);
	const struct open_call *same = caller;

	while (same && same->key != call->key)
		same = caller_of(same);
	facts[SONDE_CALL_CALLER_KEY] = caller ? (s64)caller->key : 0;
	for (u32 i = 0; i < ARRAY_SIZE(own); i++) {
		facts[SONDE_CALL_TOTAL + i] = same ? 0 : (s64)(own[i] + call->inner[i]);
		if (caller && caller->is_pruned)
			caller->inner[i] += own[i] + call->inner[i];
	}
}

/*
 * To claim a slot is a fifth of the cost of an outermost call. The user runtime has a bounded
 * number of threads, and tells of the death of each.
 */
static ALWAYS_INLINE bool keeps_empty_stack(const struct sonde_cpu *cpu,
					    const struct call_stack *stack)
{
	return cpu->preemptible && !stack->is_goroutine;
}

static ALWAYS_INLINE void end_innermost(struct sonde_cpu *cpu, struct call_stack *stack)
{
	struct open_call *call = stack->innermost;
	s64 *facts = cpu->ended_call;

	facts[SONDE_CALL_KEY] = (s64)call->key;
	facts[SONDE_CALL_PATH] = (s64)call->path;
	facts[SONDE_CALL_CALLER] = (s64)call->caller;
	facts[SONDE_CALL_TOKEN] = (s64)call->start;
	facts[SONDE_CALL_DEPTH] = call->depth;
	facts[SONDE_CALL_ELAPSED] = (s64)((call->end ?: stack->last) - call->start);
	facts[SONDE_CALL_SELF] = (s64)call->self;
	facts[SONDE_CALL_BLOCKED] = (s64)call->blocked;
	facts[SONDE_CALL_PREEMPTED] = (s64)call->preempted;
	facts[SONDE_CALL_THROWN] = call->end != 0;
	facts[SONDE_CALL_PRUNED] = call->is_pruned;
	facts[SONDE_CALL_THREAD] = thread_of(cpu->run->call_stacks, stack);
	if (unlikely(call->is_pruned))
		end_pruned(call, facts);
	stack->innermost = call->outer;
	sonde_pool_free(&cpu->cache, call, sizeof(*call));
	if (!stack->innermost && !keeps_empty_stack(cpu, stack))
		slot_release(&cpu->run->call_stacks->slots,
			     (u32)(stack - cpu->run->call_stacks->of));
}

/* A call that a coroutine left behind has ended with the one that resumed it. */
static ALWAYS_INLINE bool holds(const struct call_stack *stack, u64 token)
{
	const struct open_call *call = stack->innermost;

	while (call && call->start > token)
		call = call->outer;
	return call && call->start == token;
}

s64 sonde_p_call_end(struct sonde_ctx *c, s64 token)
{
	struct sonde_cpu *cpu = cpu_of(c);
	const struct stack_owner owner = owner_of(c);
	struct call_stack *stack = token ? find_stack(cpu, owner.key) : NULL;

	if (!stack || !(token == ANY_CALL ? !!stack->innermost : holds(stack, (u64)token)))
		return 0;
	cpu->call_ns = (u64)sonde_p_monotonic_ns(c);
	advance(cpu->run->call_stacks, stack, owner.thread, cpu->call_ns, cpu->ended_call);
	end_innermost(cpu, stack);
	return 1;
}

s64 sonde_p_call_end_any(struct sonde_ctx *c)
{
	struct sonde_cpu *cpu = cpu_of(c);
	struct call_stacks *stacks = cpu->run->call_stacks;

	if (!cpu->own) {
		sonde_fail(c, SONDE_ERROR_VALUE, "only an end probe can end other threads' calls",
			   NULL);
		return 0;
	}
	for (; cpu->run->stopped_ns && stacks->next_to_end < N_SLOTS; stacks->next_to_end++) {
		u64 thread = stacks->slots.keys[stacks->next_to_end];
		struct call_stack *stack = &stacks->of[stacks->next_to_end];

		if (!thread || !stack->innermost)
			continue;
		if (thread != DEAD_THREAD && stack->last < cpu->run->stopped_ns)
			advance(stacks, stack, stack->is_goroutine ? 0 : thread,
				cpu->run->stopped_ns, cpu->ended_call);
		end_innermost(cpu, stack);
		return 1;
	}
	return 0;
}

static bool can_still_return(const struct open_call *call)
{
	u64 address = 0;

	return host_read(&address, call->sp, sizeof(u32), true) &&
	       ((u32)address == (u32)call->returns_to ||
		host_displaced_return(call->sp + sizeof(u64)));
}

static bool was_left(const struct open_call *call, const struct stack_owner *owner, u64 sp)
{
	if (call->end)
		return true;
	if (call->returns_to && call->sp == sp)
		return owner->call ? !owner->call->is_tail : !can_still_return(call);
	if (sp - call->sp <= SAME_STACK || owner->key != owner->thread)
		return true;
	return call->returns_to && !can_still_return(call);
}

s64 sonde_p_call_left(struct sonde_ctx *c)
{
	const struct stack_owner owner = owner_of(c);
	u64 sp = stack_pointer(c, &owner), token = 0;
	const struct call_stack *stack = sp ? find_stack(cpu_of(c), owner.key) : NULL;
	const struct open_call *call = stack ? stack->innermost : NULL;

	for (; call && call->level == host_interrupt_level(); call = call->outer) {
		if (!call->end && (!call->sp || call->sp > sp))
			break;
		if (was_left(call, &owner, sp))
			token = call->start;
	}
	return (s64)token;
}

s64 sonde_p_call_innermost(struct sonde_ctx *c, s64 fact)
{
	const struct call_stack *stack = find_stack(cpu_of(c), owner_of(c).key);

	if (!stack || !stack->innermost)
		return 0;
	return fact == SONDE_CALL_DEPTH ? stack->innermost->depth : (s64)stack->innermost->start;
}

s64 sonde_p_call_fact(struct sonde_ctx *c, s64 fact)
{
	return (u64)fact < SONDE_N_CALL_FACTS ? cpu_of(c)->ended_call[fact] : 0;
}

s64 sonde_p_call_take_wait(struct sonde_ctx *c)
{
	s64 *span = &cpu_of(c)->ended_call[SONDE_CALL_WAIT_SPAN], taken = *span;

	*span = 0;
	return taken;
}

/*
 * The reader is not kept from going past such a stamp, so other threads' records may overtake
 * these. The thread's own next ones cannot: they get a later stamp than the reader had by then.
 */
s64 sonde_p_call_send(struct sonde_ctx *c)
{
	struct sonde_cpu *cpu = cpu_of(c);

	if (cpu->call_ns && !cpu->own && !c->locked)
		sonde_ring_publish(&cpu->ring, cpu->call_ns + CLOCK_SKEW_NS);
	cpu->call_ns = 0;
	ring_prefetch(&cpu->ring);
	return ring_room(&cpu->ring) < cpu->ring.size / 2 ||
	       cpu->told_dropped != load_relaxed(&cpu->losses[SONDE_LOST_RECORDS]);
}

u64 sonde_calls_excuse(struct sonde_ctx *c, u64 since)
{
	struct sonde_cpu *cpu = cpu_of(c);
	const struct stack_owner owner = owner_of(c);
	struct call_stack *stack = find_stack(cpu, owner.key);
	u64 now = (u64)sonde_p_monotonic_ns(c);

	if (stack) {
		since = MAX(since, stack->last);
		now = advance(cpu->run->call_stacks, stack, owner.thread, now, NULL);
	}
	cpu->ended_call[SONDE_CALL_WAIT_START] = (s64)since;
	return now - since;
}
