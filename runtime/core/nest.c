// SPDX-License-Identifier: GPL-2.0
/*
 * Time is always charged to the innermost call, so each call learns its own share. One that begins
 * in an interrupt starts a path of its own, and takes that time from the call beneath it.
 */
#include "nest.h"

#include "nest_state.h"
#include "reserve.h"
#include "unwind_x86_64.h"

/* No thread has such a key. */
#define BURIED U64_MAX
#define ANY_CALL 1

/* A stack pointer that is further off may be on another stack: a signal's, or a coroutine's. */
#define SAME_STACK 2048

struct sonde_absence *sonde_nest_absence(struct sonde_run *run, u64 thread)
{
	u32 place = roster_find(&run->nests->roster, thread);

	return place == ROSTER_NONE ? NULL : &run->nests->of[place].absence;
}

static ALWAYS_INLINE void charge(struct nest *nest, u64 now)
{
	struct sonde_absence *absence = &nest->absence;
	struct open_call *call = nest->innermost;
	u64 span = now - nest->last;

	nest->last = now;
	while (unlikely(call->end)) {
		call = call->outer;
		if (!call) {
			absence->blocked = absence->preempted = 0;
			return;
		}
	}
	call->self += span;
	if (likely(!(absence->blocked | absence->preempted)))
		return;
	absence->blocked = MIN(absence->blocked, span);
	call->blocked += absence->blocked;
	call->preempted += MIN(absence->preempted, span - absence->blocked);
	absence->blocked = absence->preempted = 0;
}

/* Its readings rise strictly, so a call's start tells it from all others of its thread. */
static ALWAYS_INLINE u64 advance(struct nest *nest, u64 thread, u64 now)
{
	now = MAX(now, nest->last + 1);
	host_update_absence(thread, now, &nest->absence);
	charge(nest, now);
	return now;
}

void sonde_nest_bury(struct sonde_run *run, u64 thread, u64 now)
{
	u32 place = roster_find(&run->nests->roster, thread);

	if (place == ROSTER_NONE)
		return;
	advance(&run->nests->of[place], thread, now);
	store_release(&run->nests->roster.keys[place], BURIED);
}

void sonde_nest_unwound(struct sonde_run *run, u64 thread, u64 sp)
{
	u32 place = run->nests ? roster_find(&run->nests->roster, thread) : ROSTER_NONE;
	struct nest *nest;
	u64 now;

	if (place == ROSTER_NONE)
		return;
	nest = &run->nests->of[place];
	now = advance(nest, thread, host_now_ns());
	for (struct open_call *call = nest->innermost; call && call->sp && call->sp <= sp;
	     call = call->outer)
		call->end = call->end ?: now;
}

/* A CPU's next hit is mostly in the same thread. */
static ALWAYS_INLINE struct nest *find_nest(struct sonde_cpu *cpu, u64 thread)
{
	struct nests *nests = cpu->run->nests;

	if (roster_key(&nests->roster, cpu->nest) != thread) {
		u32 place = roster_find(&nests->roster, thread);

		if (place == ROSTER_NONE)
			return NULL;
		cpu->nest = place;
	}
	return &nests->of[cpu->nest];
}

static struct nest *create_nest(struct sonde_cpu *cpu, u64 thread, u64 now)
{
	struct nests *nests = cpu->run->nests;
	u32 place = roster_join(&nests->roster, thread);
	struct nest *nest;

	if (place == ROSTER_NONE)
		return NULL;
	cpu->nest = place;
	nest = &nests->of[place];
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a script with calls has nests */
	*nest = (struct nest){ .last = now };
	host_update_absence(thread, now, &nest->absence);
	nest->absence.blocked = nest->absence.preempted = 0;
	return nest;
}

/* Only user code jumps out of functions, but any code can leave a range of lines. */
static ALWAYS_INLINE u64 stack_pointer(struct sonde_ctx *c)
{
	if (!c->regs ||
	    (c->site->source != SONDE_SOURCE_UPROBE && c->site->flags & SONDE_SITE_RETURN))
		return 0;
	return (u64)sonde_p_register(c, UNWIND_SP);
}

/* CPUs that add a path at the same moment may each take the last room. The table allows for it. */
static ALWAYS_INLINE bool has_room_for_path(struct nests *nests, u64 path)
{
	for (u64 at = path >> 32;; at++) {
		u64 *slot = &nests->paths[at & nests->paths_mask], seen = load_relaxed(slot);

		if (unlikely(!seen)) {
			if (load_relaxed(&nests->n_paths) >= nests->max_paths)
				return false;
			if (__atomic_compare_exchange_n(slot, &seen, path, false, __ATOMIC_RELAXED,
							__ATOMIC_RELAXED))
				return __atomic_add_fetch(&nests->n_paths, 1, __ATOMIC_RELAXED);
		}
		if (likely(seen == path))
			return true;
	}
}

static ALWAYS_INLINE struct open_call *caller_of(const struct open_call *call)
{
	return call->outer && call->outer->level == call->level ? call->outer : NULL;
}

static ALWAYS_INLINE s64 begin_call(struct sonde_ctx *c, bool pruning)
{
	struct sonde_cpu *cpu = cpu_of(c);
	u64 thread = host_thread(c), now = (u64)sonde_p_monotonic_ns(c);
	struct open_call *call = sonde_alloc(cpu, sizeof(*call)), *outer;
	struct nest *nest = call ? find_nest(cpu, thread) : NULL;

	if (nest)
		now = advance(nest, thread, now);
	else if (call)
		nest = create_nest(cpu, thread, now);
	if (unlikely(!nest)) {
		if (call)
			sonde_pool_free(&cpu->cache, call, sizeof(*call));
		sonde_lose(c, SONDE_LOST_CALLS);
		return 0;
	}
	outer = nest->innermost;
	call->outer = outer;
	call->key = (u64)sonde_p_site_key(c);
	call->start = now;
	call->end = call->self = call->blocked = call->preempted = 0;
	call->sp = stack_pointer(c);
	call->is_hooked = c->site->flags & SONDE_SITE_RETURN;
	call->level = host_interrupt_level();
	call->depth = outer ? outer->depth + 1 : 1;
	outer = caller_of(call);
	call->caller = outer ? outer->path : 0;
	call->path = scramble(scramble(call->caller) + call->key) | 1;
	call->is_pruned = pruning && ((outer && outer->is_pruned) ||
				      !has_room_for_path(cpu->run->nests, call->path));
	if (unlikely(call->is_pruned)) {
		call->path = call->caller;
		memset(call->inner, 0, sizeof(call->inner));
	}
	nest->innermost = call;
	return (s64)now;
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

static ALWAYS_INLINE void end_innermost(struct sonde_cpu *cpu, struct nest *nest)
{
	struct open_call *call = nest->innermost;
	s64 *facts = cpu->ended_call;

	facts[SONDE_CALL_KEY] = (s64)call->key;
	facts[SONDE_CALL_PATH] = (s64)call->path;
	facts[SONDE_CALL_CALLER] = (s64)call->caller;
	facts[SONDE_CALL_TOKEN] = (s64)call->start;
	facts[SONDE_CALL_DEPTH] = call->depth;
	facts[SONDE_CALL_ELAPSED] = (s64)((call->end ?: nest->last) - call->start);
	facts[SONDE_CALL_SELF] = (s64)call->self;
	facts[SONDE_CALL_BLOCKED] = (s64)call->blocked;
	facts[SONDE_CALL_PREEMPTED] = (s64)call->preempted;
	facts[SONDE_CALL_THROWN] = call->end != 0;
	facts[SONDE_CALL_PRUNED] = call->is_pruned;
	if (unlikely(call->is_pruned))
		end_pruned(call, facts);
	nest->innermost = call->outer;
	sonde_pool_free(&cpu->cache, call, sizeof(*call));
	if (!nest->innermost)
		roster_leave(&cpu->run->nests->roster, (u32)(nest - cpu->run->nests->of));
}

/* A call that a coroutine left behind has ended with the one that resumed it. */
static ALWAYS_INLINE bool holds(const struct nest *nest, u64 token)
{
	const struct open_call *call = nest->innermost;

	while (call && call->start > token)
		call = call->outer;
	return call && call->start == token;
}

s64 sonde_p_call_end(struct sonde_ctx *c, s64 token)
{
	struct sonde_cpu *cpu = cpu_of(c);
	u64 thread = host_thread(c);
	struct nest *nest = token ? find_nest(cpu, thread) : NULL;

	if (!nest || (token != ANY_CALL && !holds(nest, (u64)token)))
		return 0;
	advance(nest, thread, (u64)sonde_p_monotonic_ns(c));
	end_innermost(cpu, nest);
	return 1;
}

s64 sonde_p_call_end_any(struct sonde_ctx *c)
{
	struct sonde_cpu *cpu = cpu_of(c);
	struct nests *nests = cpu->run->nests;

	if (!cpu->own) {
		sonde_fail(c, SONDE_ERROR_VALUE, "only an end probe can end other threads' calls",
			   NULL);
		return 0;
	}
	for (; cpu->run->stopped_ns && nests->next_to_end < ROSTER_SIZE; nests->next_to_end++) {
		u64 thread = nests->roster.keys[nests->next_to_end];
		struct nest *nest = &nests->of[nests->next_to_end];

		if (!thread)
			continue;
		if (thread != BURIED && nest->last < cpu->run->stopped_ns)
			advance(nest, thread, cpu->run->stopped_ns);
		end_innermost(cpu, nest);
		return 1;
	}
	return 0;
}

static bool still_has_hook(const struct open_call *call)
{
	u64 address;

	return host_read(&address, call->sp, sizeof(u64), true) && host_is_return_hook(address);
}

/* A function that jumps to another leaves it the same stack, with the hook of its own return. */
static bool was_left(const struct open_call *call, u64 sp)
{
	if (call->end)
		return true;
	if (call->is_hooked && (call->sp == sp || sp - call->sp > SAME_STACK))
		return !still_has_hook(call);
	return sp - call->sp <= SAME_STACK;
}

s64 sonde_p_call_left(struct sonde_ctx *c)
{
	u64 sp = stack_pointer(c), token = 0;
	const struct nest *nest = sp ? find_nest(cpu_of(c), host_thread(c)) : NULL;
	const struct open_call *call = nest ? nest->innermost : NULL;

	for (; call && call->level == host_interrupt_level(); call = call->outer) {
		if (!call->end && (!call->sp || call->sp > sp))
			break;
		if (was_left(call, sp))
			token = call->start;
	}
	return (s64)token;
}

s64 sonde_p_call_innermost(struct sonde_ctx *c, s64 fact)
{
	const struct nest *nest = find_nest(cpu_of(c), host_thread(c));

	if (!nest)
		return 0;
	return fact == SONDE_CALL_DEPTH ? nest->innermost->depth : (s64)nest->innermost->start;
}

s64 sonde_p_call_fact(struct sonde_ctx *c, s64 fact)
{
	return (u64)fact < SONDE_N_CALL_FACTS ? cpu_of(c)->ended_call[fact] : 0;
}
