// SPDX-License-Identifier: GPL-2.0
/* The one place that knows which uses of a variable read it, and which change it. */
#include "translator/passes.h"

struct walk {
	access_fn *visit;
	void *context;
};

static void walk_node(const struct walk *walk, struct node *node, bool used);

static void walk_list(const struct walk *walk, const struct nodes *list)
{
	vec_each(node, list)
		walk_node(walk, node, true);
}

/* place is a variable, an element, a histogram or NULL. */
static void touch(const struct walk *walk, struct node *place, unsigned int access)
{
	struct var *var = place ? node_var(place) : NULL;

	if (!var) {
		walk_node(walk, place, true);
		return;
	}
	walk_list(walk, &place->list);
	walk->visit(var, access, place, walk->context);
}

static unsigned int assignment_access(const struct node *node, bool used)
{
	if (node->op == OP_SAMPLE)
		return ACCESS_ADD;
	if (node->op == OP_NONE)
		return ACCESS_WRITE;
	if (used)
		return ACCESS_READ | ACCESS_WRITE;
	return node->op == OP_ADD || node->op == OP_SUB ? ACCESS_ADD : ACCESS_WRITE;
}

static void walk_node(const struct walk *walk, struct node *node, bool used)
{
	if (!node)
		return;
	switch (node->kind) {
	case NODE_NAME:
	case NODE_INDEX:
		if (!node_var(node))
			break;
		touch(walk, node, ACCESS_READ);
		return;
	case NODE_ASSIGN:
	case NODE_STEP:
		walk_node(walk, node->right, true);
		touch(walk, node->left, assignment_access(node, used));
		return;
	case NODE_TERNARY:
		walk_node(walk, node->cond, true);
		walk_node(walk, node->then, used);
		walk_node(walk, node->otherwise, used);
		return;
	case NODE_EVAL:
		walk_node(walk, node->left, false);
		return;
	case NODE_FOR:
		walk_node(walk, node->init, false);
		walk_node(walk, node->test, true);
		walk_node(walk, node->step, false);
		walk_node(walk, node->body, false);
		return;
	case NODE_FOREACH:
		touch(walk, node->array, ACCESS_READ | (node->sort ? ACCESS_SORT : 0));
		vec_each(key, &node->list)
			touch(walk, key, ACCESS_WRITE);
		touch(walk, node->value, ACCESS_WRITE);
		walk_node(walk, node->limit, true);
		walk_node(walk, node->body, false);
		return;
	case NODE_DELETE:
		touch(walk, node->left, ACCESS_WRITE);
		return;
	case NODE_TRY:
		walk_node(walk, node->attempt, false);
		touch(walk, node->message, ACCESS_WRITE);
		walk_node(walk, node->handler, false);
		return;
	default:
		break;
	}
	node_each_child(slot, node)
		walk_node(walk, *slot, true);
}

void walk_accesses(struct node *node, access_fn *visit, void *context)
{
	walk_node(&(struct walk){ visit, context }, node, true);
}

static void count_access(struct var *var, unsigned int access,
			 const struct node *node __maybe_unused, void *step)
{
	if (var->kind == VAR_GLOBAL)
		return;
	if (access & ACCESS_READ)
		var->reads += *(int *)step;
	if (access & ACCESS_CHANGE)
		var->changes += *(int *)step;
}

void adjust_local_counts(struct node *node, int step)
{
	walk_accesses(node, count_access, &step);
}

void count_local_accesses(struct function *function)
{
	vec_each(var, &function->vars)
		var->reads = var->changes = 0;
	adjust_local_counts(function->body, 1);
}
