// SPDX-License-Identifier: GPL-2.0
/*
 * A return probe that is only for some processes need not hook the returns of the others. A call in
 * the kernel ends in the process that made it, so that filter is tried at the call as well.
 */
#include "translator/passes.h"

/* What may be left out for a call that is of no interest. */
#define HARMLESS (EFFECT_SETS_LOCAL | EFFECT_USES_GLOBAL | EFFECT_FAULTS)

static struct node *only_statement(struct node *node)
{
	while (node && node->kind == NODE_BLOCK && node->list.n == 1)
		node = node->list.v[0];
	return node;
}

/* Whether an expression is the same at a return as it was at the call. */
static bool is_steady(const struct node *node)
{
	const struct node *body;

	switch (node->kind) {
	case NODE_NUMBER:
		return true;
	case NODE_PRIMITIVE:
		return streq(node->primitive->name, "pid") ||
		       streq(node->primitive->name, "target");
	case NODE_UNARY:
		return is_steady(node->left);
	case NODE_BINARY:
		return node->op >= OP_AND && node->op <= OP_GE && is_steady(node->left) &&
		       is_steady(node->right);
	case NODE_CALL:
		body = only_statement(node->function->body);
		return !node->list.n && !node->function->recursive && body &&
		       body->kind == NODE_RETURN && body->left &&
		       body->left->kind == NODE_PRIMITIVE && is_steady(body->left);
	default:
		return false;
	}
}

/* Returns a steady part that decides a chain of op, with nothing of note before it; or NULL. */
static struct node *steady_part(struct node *test, enum op op)
{
	if (is_steady(test))
		return test;
	if (test->kind != NODE_BINARY || test->op != op)
		return NULL;
	return steady_part(test->left, op) ?:
		       (node_effects(test->left) & ~HARMLESS ? NULL : steady_part(test->right, op));
}

static struct node *negated(struct program *program, struct node *test)
{
	struct node *node = node_wrap(program, NODE_UNARY, test);

	node->op = OP_NOT;
	node->type = TYPE_LONG;
	return node;
}

/* Returns a steady test that holds only where a statement does nothing, or NULL. */
static struct node *find_filter(struct program *program, struct node *statement, bool is_last)
{
	struct node *test;

	if (statement->kind == NODE_BLOCK) {
		vec_each(inner, &statement->list) {
			test = find_filter(program, inner,
					   is_last && inner_index + 1 == statement->list.n);
			if (test || node_effects(inner) & ~HARMLESS)
				return test;
		}
		return NULL;
	}
	if (statement->kind != NODE_IF)
		return NULL;
	if (only_statement(statement->then)->kind == NODE_NEXT)
		return steady_part(statement->cond, OP_OR);
	test = is_last && !statement->otherwise ? steady_part(statement->cond, OP_AND) : NULL;
	return test ? negated(program, test) : NULL;
}

static bool probes_kernel_returns(const struct handler *handler)
{
	vec_each(site, &handler->sites)
		if (!site_is(site, IN_KERNEL_CODE) || !(site->flags & SONDE_SITE_RETURN))
			return false;
	return true;
}

static void filter_at_call(struct program *program, struct handler *handler, struct node *test)
{
	struct function *entry = &entry_handler(program, handler)->function;
	struct node *block = node_create(program->arena, NODE_BLOCK, test->loc);

	vec_push(program->arena, &block->list, skip_return_unless(program, negated(program, test)));
	vec_push(program->arena, &block->list, entry->body);
	entry->body = block;
}

void filter_returns_early(struct program *program)
{
	if (program->options->unoptimized)
		return;
	vec_each(handler, &program->handlers) {
		struct node *test;

		if (!probes_kernel_returns(handler) ||
		    (handler->entry && node_effects(handler->entry->function.body) & ~HARMLESS))
			continue;
		test = find_filter(program, handler->function.body, true);
		if (test)
			filter_at_call(program, handler, test);
	}
}
