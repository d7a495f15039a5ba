// SPDX-License-Identifier: GPL-2.0
/* Some back ends run a sample's handler later, when the process's memory has changed. */
#include "runtime/abi/primitives.h"
#include "translator/passes.h"

struct search {
	struct program *program;
	const struct node *users_call; /* the last in the script on the way here */
	bool found;
};

static bool refuse_access(struct node *node, void *context)
{
	struct search *search = context, inner = *search;
	struct program *program = search->program;

	if (search->found || (node->kind != NODE_CALL && node->kind != NODE_PRIMITIVE))
		return !search->found;
	if (!is_in(node->loc, ORIGIN_SYSTEM) || !inner.users_call)
		inner.users_call = node;
	if (node->kind == NODE_PRIMITIVE && node->primitive->flags & SONDE_IN_PROCESS) {
		program_refuse(program, inner.users_call->loc, SONDE_CAN_READ_IN_SAMPLE,
			       "reaching a program's memory at the moment of a sample");
		inner.found = true;
	} else if (node->kind == NODE_CALL && node->function->visit != program->visit) {
		node->function->visit = program->visit;
		node_walk(node->function->body, refuse_access, &inner);
	}
	search->found = inner.found;
	return !search->found;
}

static bool takes_samples(const struct handler *handler)
{
	vec_each(site, &handler->sites)
		if (site_is(site, A_SAMPLE))
			return true;
	return false;
}

void check_samples(struct program *program)
{
	if (program_can(program, SONDE_CAN_READ_IN_SAMPLE))
		return;
	program->visit++;
	vec_each(handler, &program->handlers)
		if (takes_samples(handler))
			node_walk(handler->function.body, refuse_access,
				  &(struct search){ .program = program });
}
