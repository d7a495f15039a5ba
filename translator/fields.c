// SPDX-License-Identifier: GPL-2.0
/* The kernel fills in an event's record only for the sites whose handlers still read from it. */
#include "runtime/abi/primitives.h"
#include "translator/passes.h"

struct search {
	uint32_t visit;
	bool found;
};

static bool find_read(struct node *node, void *context)
{
	struct search *search = context;

	if (node->kind == NODE_PRIMITIVE && node->primitive->flags & SONDE_IN_EVENT) {
		search->found = true;
	} else if (node->kind == NODE_CALL && node->function->visit != search->visit) {
		node->function->visit = search->visit;
		node_walk(node->function->body, find_read, search);
	}
	return !search->found;
}

static bool has_fields(const struct handler *handler)
{
	vec_each(site, &handler->sites)
		if (site->system)
			return true;
	return false;
}

void find_field_readers(struct program *program)
{
	vec_each(handler, &program->handlers) {
		struct search search = { .visit = ++program->visit };

		if (has_fields(handler))
			node_walk(handler->function.body, find_read, &search);
		vec_each(site, &handler->sites)
			site->reads_fields |= search.found && site->system;
	}
}
