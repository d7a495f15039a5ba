// SPDX-License-Identifier: GPL-2.0
/* What a hit can do at once, for which the runtime must have memory ready. */
#include "translator/passes.h"

struct finder {
	struct program *program;
	/* By a function's index: whether it was walked as run once by a hit, and as run often. */
	bool (*walked)[2];
	bool repeats; /* the code that is being walked */
};

/* The handlers of begin, end and error get memory as they go, and wait for the console. */
static bool is_hit(const struct handler *handler)
{
	return !source_is(handler->provider->source, ALONE);
}

static bool visit(struct node *node, void *context);

static void walk_callee(const struct finder *caller, struct function *function)
{
	struct finder finder = *caller;
	bool *walked;

	if (!(function->effects & EFFECT_SETS_GLOBAL))
		return;
	finder.repeats |= function->recursive;
	walked = &finder.walked[function->index][finder.repeats];
	if (*walked)
		return;
	*walked = true;
	node_walk(function->body, visit, &finder);
}

static bool visit(struct node *node, void *context)
{
	const struct finder *finder = context;
	struct var *var;

	switch (node->kind) {
	case NODE_FOR:
	case NODE_FOREACH:
		if (finder->repeats)
			break;
		node_walk(node, visit, &(struct finder){ finder->program, finder->walked, true });
		return false;
	case NODE_CALL:
		walk_callee(finder, node->function);
		break;
	case NODE_ASSIGN:
	case NODE_STEP:
		var = node_var(node->left);
		if (var && var->is_array)
			var->bursts |= finder->repeats;
		break;
	default:
		break;
	}
	return true;
}

void find_bursts(struct program *program)
{
	struct finder finder = {
		.program = program,
		.walked =
			arena_alloc(program->arena, program->functions.n * sizeof(*finder.walked)),
	};

	vec_each(handler, &program->handlers)
		if (is_hit(handler))
			node_walk(handler->function.body, visit, &finder);
}

bool hits_have_output(const struct program *program)
{
	vec_each(handler, &program->handlers)
		if (is_hit(handler) && handler->function.effects & EFFECT_ACTS)
			return true;
	return false;
}
