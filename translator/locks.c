// SPDX-License-Identifier: GPL-2.0
/*
 * A handler is atomic, yet hot handlers should share no cache line. So each global gets the
 * cheapest locking that its uses allow, and each handler the locks of the globals that it touches.
 */
#include "translator/passes.h"

struct planner {
	struct program *program;
	struct handler *handler;
	struct tally {
		unsigned int live; /* accesses while sites are live */
		unsigned int hot;
		const struct handler *listed; /* the last handler that has listed the global */
	} * tallies;
};

/* Handlers of begin, end and error run while no other can. */
static bool runs_alone(const struct handler *handler)
{
	return source_is(handler->provider->source, ALONE);
}

static void tally_use(const struct global_use *use, void *context)
{
	struct planner *planner = context;
	struct tally *tally = &planner->tallies[use->var->index];

	if (!runs_alone(planner->handler))
		tally->live |= use->access;
	if (source_is(planner->handler->provider->source, HOT))
		tally->hot |= use->access;
}

static enum locking choose_locking(const struct var *var, const struct tally *tally)
{
	if (!(tally->live & ~ACCESS_READ))
		return LOCKING_NONE;
	if (tally->hot == ACCESS_ADD && !var->decl->wraps)
		return LOCKING_SHARDS;
	return tally->hot == ACCESS_READ ? LOCKING_CPUS : LOCKING_OWN;
}

static void lock_for_use(const struct global_use *use, void *context)
{
	struct planner *planner = context;
	struct handler *handler = planner->handler;
	struct tally *tally = &planner->tallies[use->var->index];
	enum locking locking = use->var->locking;

	if (locking == LOCKING_NONE || (runs_alone(handler) && locking != LOCKING_SHARDS))
		return;
	if (locking != LOCKING_OWN) {
		unsigned int local = locking == LOCKING_SHARDS ? ACCESS_ADD : ACCESS_READ;

		handler->own_cpu = true;
		handler->all_cpus |= use->access != local || runs_alone(handler);
	}
	if (tally->listed == handler || locking == LOCKING_CPUS)
		return;
	tally->listed = handler;
	vec_push(planner->program->arena,
		 locking == LOCKING_OWN ? &handler->locks : &handler->totals, use->var->index);
}

static int compare_indices(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return COMPARE(left, right);
}

static void walk_handlers(struct planner *planner, use_fn *visit)
{
	vec_each(handler, &planner->program->handlers) {
		planner->handler = handler;
		walk_global_uses(planner->program, &handler->function.reach, visit, planner);
	}
}

void plan_locks(struct program *program)
{
	struct planner planner = {
		.program = program,
		.tallies = arena_array(program->arena, struct tally, program->globals.n),
	};

	walk_handlers(&planner, tally_use);
	vec_each(var, &program->globals)
		var->locking = choose_locking(var, &planner.tallies[var->index]);
	walk_handlers(&planner, lock_for_use);
	vec_each(handler, &program->handlers) {
		vec_sort(&handler->locks, compare_indices);
		if (!handler->all_cpus)
			handler->totals.n = 0;
	}
}
