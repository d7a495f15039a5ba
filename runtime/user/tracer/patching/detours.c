// SPDX-License-Identifier: GPL-2.0
/*
 * Decides which instructions move to trampolines, and how control gets there. No trap is used, as
 * that would be a signal. A patched instruction takes its neighbours along until there is room for
 * a jump, but a run of them can be entered only at its start. Where that leaves too little:
 *
 * - two bytes hold a short jump to a long one, an island, in padding or in another run's room;
 * - a run may take in the target of branches after all, if those are moved too;
 * - one byte starts a long jump whose distance is whatever follows, a pun.
 */
#include "runtime/user/tracer/tracer.h"

enum mark {
	MARK_IN_USE = 1 << 0,
	MARK_CHANGED = 1 << 1,
	MARK_STUBBORN = 1 << 2, /* not all branches to it could be moved */
	MARKS_KEPT = MARK_IN_USE | MARK_CHANGED | MARK_STUBBORN,
	MARK_MOVED = 1 << 3,
	MARK_REROUTED = 1 << 4, /* all branches to it are */
	MARK_SETTLED = 1 << 5,	/* a detour starts here */
	/* These two are of single bytes. */
	MARK_SPARE = 1 << 6,
	MARK_TAKEN = 1 << 7,
};

struct planner {
	struct route *route;
	const struct file *file;
	VEC(u64) moved, rerouted, marked;
};

static u8 marks_at(const struct route *route, u64 address)
{
	return is_code(route->file, address) ? route->marks[address - route->file->code_start] : 0;
}

static void add_marks(struct route *route, u64 address, u8 marks)
{
	if (is_code(route->file, address))
		route->marks[address - route->file->code_start] |= marks;
}

static bool has(const struct planner *p, u64 address, u8 marks)
{
	return marks_at(p->route, address) & marks;
}

static void mark(struct planner *p, u64 address, u8 marks)
{
	if (!has(p, address, ~MARKS_KEPT & 0xff))
		vec_push(&p->route->arena, &p->marked, address);
	add_marks(p->route, address, marks);
}

static u64 next_of(const struct file *file, u64 address)
{
	return address + (facts_at(file, address) & CODE_LENGTH);
}

/* The instruction that holds a byte, or 0. */
static u64 holder_of(const struct file *file, u64 byte)
{
	for (u64 at = byte; byte - at < CODE_LENGTH; at--)
		if (facts_at(file, at))
			return next_of(file, at) > byte ? at : 0;
	return 0;
}

static bool is_entered(const struct planner *p, u64 address)
{
	const u16 facts = facts_at(p->file, address);

	return facts & CODE_EXPOSED || has(p, address, MARK_IN_USE | MARK_SETTLED) ||
	       (facts & CODE_BRANCHED_TO && !has(p, address, MARK_REROUTED));
}

static bool can_move(const struct planner *p, u64 address)
{
	const u16 facts = facts_at(p->file, address);

	return facts && !(facts & CODE_PINNED) && !has(p, address, MARK_CHANGED);
}

/* Goes back over the padding that nothing branches into. Returns 0 where there is no telling. */
static u64 before_padding(const struct planner *p, u64 at)
{
	while (at && facts_at(p->file, at) & CODE_PADS &&
	       !(facts_at(p->file, at) & (CODE_EXPOSED | CODE_BRANCHED_TO)) &&
	       !has(p, at, MARK_IN_USE | MARK_MOVED))
		at = holder_of(p->file, at - 1);
	return at;
}

static bool is_dead_end(const struct planner *p, u64 at)
{
	return facts_at(p->file, before_padding(p, at)) & CODE_STOPS;
}

/*
 * Whether the next instruction may share a run with this one. What follows a call and its padding
 * may be where an exception lands, but a NOP of one byte is just what gcc -O0 writes.
 */
static bool leads_on(const struct planner *p, u64 at)
{
	const u64 real = before_padding(p, at);
	const u16 facts = facts_at(p->file, real);

	if (facts & CODE_CALLS)
		return real != at && next_of(p->file, real) + 1 == next_of(p->file, at);
	return facts && !(facts & CODE_STOPS);
}

struct run {
	u64 start, end;
	u64 room;      /* with the padding after it, as far as a jump needs that */
	bool is_open;  /* the next instruction could join it */
	bool has_call; /* that is a system call with a patch */
};

static u64 end_of_padding(const struct planner *p, u64 at, u64 enough)
{
	while (at < enough && facts_at(p->file, at) & CODE_PADS && is_dead_end(p, at) &&
	       !has(p, at, MARK_CHANGED | MARK_MOVED))
		at = next_of(p->file, at);
	return at;
}

static struct run run_from(const struct planner *p, u64 start)
{
	struct run run = { start, start, 0, true, false };

	while (run.is_open && has(p, run.end, MARK_MOVED)) {
		run.has_call = facts_at(p->file, run.end) & CODE_SYSCALL;
		if (run.has_call) {
			run.is_open = false;
			break;
		}
		run.is_open = leads_on(p, run.end) && !is_entered(p, next_of(p->file, run.end));
		run.end = next_of(p->file, run.end);
	}
	run.room = end_of_padding(p, run.end, start + LONG_JUMP) - start;
	return run;
}

/* The instruction that could join a run at its start, or 0. */
static u64 predecessor(const struct planner *p, u64 start)
{
	const u64 before = is_entered(p, start) ? 0 : holder_of(p->file, start - 1);

	return before && can_move(p, before) && leads_on(p, before) ? before : 0;
}

static struct run run_of(const struct planner *p, u64 address)
{
	while (has(p, predecessor(p, address), MARK_MOVED))
		address = predecessor(p, address);
	return run_from(p, address);
}

static void move(struct planner *p, u64 address)
{
	if (!has(p, address, MARK_MOVED))
		vec_push(&p->route->arena, &p->moved, address);
	mark(p, address, MARK_MOVED);
}

static bool needs_no_jump(const struct planner *p, const struct run *run)
{
	return has(p, run->start, MARK_REROUTED) &&
	       is_dead_end(p, holder_of(p->file, run->start - 1));
}

static struct run grow(struct planner *p, u64 address)
{
	for (;;) {
		const struct run run = run_of(p, address);

		if (run.room >= LONG_JUMP || needs_no_jump(p, &run))
			return run;
		if (run.is_open && can_move(p, run.end))
			move(p, run.end);
		else if (predecessor(p, run.start))
			move(p, predecessor(p, run.start));
		else
			return run;
	}
}

static const struct branch *first_branch_to(const struct file *file, u64 target)
{
	return file->branches.v +
	       COUNT_PASSING(i, file->branches.n, file->branches.v[i].target < target);
}

#define each_branch_to(branch, file, address)                                                     \
	for (const struct branch *branch = first_branch_to(file, address);                        \
	     (branch) < (file)->branches.v + (file)->branches.n && (branch)->target == (address); \
	     (branch)++)

static bool reroute(struct planner *p, u64 target)
{
	if ((facts_at(p->file, target) & (CODE_BRANCHED_TO | CODE_EXPOSED)) != CODE_BRANCHED_TO ||
	    has(p, target, MARK_IN_USE | MARK_STUBBORN | MARK_REROUTED))
		return false;
	each_branch_to(branch, p->file, target) if (!can_move(p, branch->source)) return false;
	mark(p, target, MARK_REROUTED);
	vec_push(&p->route->arena, &p->rerouted, target);
	each_branch_to(branch, p->file, target)
	{
		move(p, branch->source);
		grow(p, branch->source);
	}
	return true;
}

/* What only looks like code may lie among it, but control does not come there. */
static bool is_reached(const struct planner *p, u64 at)
{
	const struct extent *function = function_before(p->file, at);

	while (at && !(facts_at(p->file, at) & CODE_BRANCHED_TO) &&
	       !(function && at == function->start)) {
		at = holder_of(p->file, at - 1);
		if (facts_at(p->file, at) & CODE_STOPS)
			return false;
	}
	return at && function && (at < function->end || function->end == function->start);
}

static void widen(struct planner *p, u64 address)
{
	for (struct run run = grow(p, address); run.room < SHORT_JUMP && !needs_no_jump(p, &run);
	     run = grow(p, address)) {
		const u64 before = holder_of(p->file, run.start - 1);
		const bool may_go_back = before && (is_dead_end(p, before) ||
						    (can_move(p, before) && leads_on(p, before)));
		const bool may_go_on =
			!run.has_call && leads_on(p, run.start) && can_move(p, run.end);

		if ((may_go_back && reroute(p, run.start)) || (may_go_on && reroute(p, run.end)))
			continue;
		/* If a jump of our own follows a pun, we have a say in where that leads. */
		if (run.room && can_move(p, run.end) && is_reached(p, run.end)) {
			move(p, run.end);
			grow(p, run.end);
		}
		return;
	}
}

static void settle(struct planner *p, const struct run *run)
{
	struct detour detour = { run->start, run->end, .has_call = run->has_call };

	if (!needs_no_jump(p, run))
		detour.jump_size = run->room >= LONG_JUMP ? LONG_JUMP : MIN(run->room, SHORT_JUMP);
	if (!run->room && !needs_no_jump(p, run))
		return;
	mark(p, run->start, MARK_SETTLED);
	for (u64 at = run->start; at < run->start + detour.jump_size; at++)
		mark(p, at, MARK_TAKEN);
	for (u64 at = run->start; detour.jump_size == LONG_JUMP && at < run->end; at++)
		mark(p, at, MARK_SPARE);
	vec_push(&p->route->arena, &p->route->detours, detour);
}

static bool is_spare(const struct planner *p, u64 byte)
{
	const u64 holder = holder_of(p->file, byte);

	return !has(p, byte, MARK_TAKEN) &&
	       (has(p, byte, MARK_SPARE) ||
		(holder && end_of_padding(p, holder, holder + 1) > holder));
}

static u64 find_island(const struct planner *p, u64 first, u64 last)
{
	for (u64 at = first, count = 0; at < last + LONG_JUMP; at++) {
		count = is_spare(p, at) ? count + 1 : 0;
		if (count == LONG_JUMP)
			return at + 1 - LONG_JUMP;
	}
	return 0;
}

/* Moves a run that has room for its own jump and for an island. */
static bool clear_room(struct planner *p, u64 start, bool with_call)
{
	u64 end = start;
	struct run run;

	for (; end < start + 2ULL * LONG_JUMP; end = next_of(p->file, end))
		if (!can_move(p, end) || has(p, end, MARK_MOVED | MARK_TAKEN) ||
		    (!with_call && facts_at(p->file, end) & CODE_CALLS) ||
		    (end > start &&
		     (is_entered(p, end) || !leads_on(p, holder_of(p->file, end - 1)))))
			return false;
	if (!is_reached(p, start) || has(p, start, MARK_REROUTED))
		return false;
	mark(p, start, MARK_SETTLED);
	for (u64 at = start; at < end; at = next_of(p->file, at))
		move(p, at);
	run = run_from(p, start);
	settle(p, &run);
	return true;
}

static u64 make_island(struct planner *p, u64 jump_end)
{
	const u64 first = jump_end - SHORT_REACH, last = jump_end + SHORT_REACH - 1;
	u64 island = find_island(p, first, last);

	for (int with_call = 0; with_call < 2; with_call++)
		for (u64 at = first; !island && at + LONG_JUMP <= last; at++)
			if (clear_room(p, at, with_call))
				island = at + LONG_JUMP;
	for (u64 at = island; island && at < island + LONG_JUMP; at++)
		mark(p, at, MARK_TAKEN);
	return island;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

static void settle_all(struct planner *p)
{
	struct route *route = p->route;
	u64 done = 0;

	vec_sort(&p->moved, compare_addresses);
	vec_each(address, &p->moved) {
		struct run run;

		if (address < done)
			continue;
		run = run_from(p, address);
		settle(p, &run);
		done = run.end + run.has_call;
	}
	for (u32 i = 0, count = route->detours.n; i < count; i++) {
		u64 island = route->detours.v[i].jump_size == SHORT_JUMP ?
				     make_island(p, route->detours.v[i].start + SHORT_JUMP) :
				     0;

		route->detours.v[i].island = island;
		if (!island && route->detours.v[i].jump_size == SHORT_JUMP)
			route->detours.v[i].jump_size = 1;
	}
	vec_sort(&route->detours, compare_addresses);
}

static const struct detour *detour_of(const struct route *route, u64 address)
{
	u32 count = COUNT_PASSING(i, route->detours.n, route->detours.v[i].start <= address);
	const struct detour *detour = count ? &route->detours.v[count - 1] : NULL;

	return detour && address < detour->end + detour->has_call ? detour : NULL;
}

/* A pun may yet fail, and its branch would then lead into the middle of a jump. */
static bool check_rerouted(struct planner *p)
{
	bool holds = true;

	vec_each(target, &p->rerouted) {
		each_branch_to(branch, p->file, target)
		{
			const struct detour *detour = detour_of(p->route, branch->source);

			if (detour && detour->jump_size != 1)
				continue;
			add_marks(p->route, target, MARK_STUBBORN);
			holds = false;
		}
	}
	return holds;
}

static bool try_to_plan(struct route *route)
{
	struct planner p = { .route = route, .file = route->file };

	route->detours.n = 0;
	vec_each(patch, &route->patches)
		if (can_move(&p, patch->address) || facts_at(p.file, patch->address) & CODE_SYSCALL)
			move(&p, patch->address);
	vec_each(patch, &route->patches)
		if (has(&p, patch->address, MARK_MOVED))
			widen(&p, patch->address);
	settle_all(&p);
	if (check_rerouted(&p))
		return true;
	vec_each(address, &p.marked)
		route->marks[address - p.file->code_start] &= MARKS_KEPT;
	return false;
}

void route_plan(struct route *route)
{
	while (!try_to_plan(route))
		;
}

const char *route_obstacle(const struct route *route, const struct patch *patch)
{
	const struct detour *detour = detour_of(route, patch->address);

	if (detour)
		return detour->is_stranded ? "there is no room for a jump" : NULL;
	if (!facts_at(route->file, patch->address))
		return "no instruction starts at that address";
	for (u64 at = patch->address - CODE_LENGTH; at <= patch->address; at++)
		if (marks_at(route, at) & MARK_CHANGED)
			return "something else has changed the code there, such as another run of Sonde";
	return "the instruction there cannot be moved";
}

const char *route_means(const struct route *route, const struct patch *patch)
{
	static const char *const means[] = { [0] = "moved branches",
					     [1] = "a jump of one byte",
					     [SHORT_JUMP] = "a short jump",
					     [LONG_JUMP] = "a jump" };

	return means[detour_of(route, patch->address)->jump_size];
}

/* A system call stays where it is in any case. */
void route_mark_in_use(struct route *route, u64 address)
{
	if (facts_at(route->file, address) && !(facts_at(route->file, address) & CODE_SYSCALL))
		add_marks(route, address, MARK_IN_USE);
}

void route_mark_changed(struct route *route, u64 address)
{
	add_marks(route, holder_of(route->file, address), MARK_CHANGED);
}

void route_init(struct route *route, const struct file *file)
{
	*route =
		(struct route){ .file = file, .marks = xzalloc(file->code_end - file->code_start) };
}

void route_deinit(struct route *route)
{
	free(route->marks);
	arena_deinit(&route->arena);
}
