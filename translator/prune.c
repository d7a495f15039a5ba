// SPDX-License-Identifier: GPL-2.0
/*
 * Drops assignments to locals that nothing reads, and statements that do nothing. An alias sets
 * many variables and a script reads few, so this is what makes aliases free.
 */
#include "translator/passes.h"

struct pruner {
	unsigned int tries; /* how many try blocks lie around the statement */
	bool changed;
};

/*
 * An error is an effect, with two exceptions, as in SystemTap: an unused read of memory cannot fail
 * unless a try waits for that, and neither can a variable of an alias that goes unused.
 */
static bool is_needless(const struct pruner *pruner, struct node *value, bool for_alias)
{
	unsigned int ignored = EFFECT_USES_GLOBAL;

	if (!pruner->tries)
		ignored |= EFFECT_FAULTS;
	if (!pruner->tries && for_alias)
		ignored |= EFFECT_RAISES;
	return !(node_effects(value) & ~ignored);
}

static bool is_dead_store(const struct node *node)
{
	const struct var *var;

	if (node->kind != NODE_ASSIGN && node->kind != NODE_STEP)
		return false;
	var = node_var(node->left);
	return var && var->kind != VAR_GLOBAL && !var->reads && node->op != OP_DIV &&
	       node->op != OP_MOD;
}

static bool is_empty(const struct node *statement)
{
	return !statement || (statement->kind == NODE_BLOCK && !statement->list.n);
}

static void drop(struct pruner *pruner, struct node *statement)
{
	adjust_local_counts(statement, -1);
	*statement = (struct node){ .kind = NODE_BLOCK, .loc = statement->loc };
	pruner->changed = true;
}

static void prune_eval(struct pruner *pruner, struct node *statement)
{
	struct node *value = statement->left;
	bool for_alias = false;

	/* In `a = b = f()`, b is assigned to whether or not a is. */
	for (; value && is_dead_store(value); value = value->right)
		for_alias = !is_in(value->loc, ORIGIN_SCRIPT);
	if (!value || is_needless(pruner, value, for_alias)) {
		drop(pruner, statement);
	} else if (value != statement->left) {
		statement->left = value;
		pruner->changed = true;
	}
}

/* Whether a statement can do nothing but fail. */
static bool is_mere_test(struct node *statement)
{
	if (statement->kind == NODE_EVAL)
		return !(node_effects(statement) & (EFFECT_ACTS | EFFECT_SETS));
	vec_each(inner, &statement->list)
		if (!is_mere_test(inner))
			return false;
	return statement->kind == NODE_BLOCK;
}

/* Goes backwards, so that a chain of dead assignments falls in one round. */
static void prune_block(struct pruner *pruner, struct nodes *list);

static void prune(struct pruner *pruner, struct node *node)
{
	if (!node)
		return;
	switch (node->kind) {
	case NODE_BLOCK:
		prune_block(pruner, &node->list);
		break;
	case NODE_EVAL:
		prune_eval(pruner, node);
		break;
	case NODE_IF:
		prune(pruner, node->otherwise);
		prune(pruner, node->then);
		if (is_empty(node->then) && is_empty(node->otherwise) &&
		    is_needless(pruner, node->cond, !is_in(node->loc, ORIGIN_SCRIPT)))
			drop(pruner, node);
		break;
	case NODE_FOR:
	case NODE_FOREACH:
		prune(pruner, node->body);
		break;
	case NODE_TRY:
		prune(pruner, node->handler);
		pruner->tries++;
		prune(pruner, node->attempt);
		pruner->tries--;
		if (is_empty(node->attempt) ||
		    (is_empty(node->handler) && !node->message && is_mere_test(node->attempt)))
			drop(pruner, node);
		break;
	default:
		break;
	}
}

static void prune_block(struct pruner *pruner, struct nodes *list)
{
	uint32_t kept = 0;

	for (uint32_t i = list->n; i--;)
		prune(pruner, list->v[i]);
	vec_each(statement, list)
		if (!is_empty(statement))
			list->v[kept++] = statement;
	list->n = kept;
}

/* Few rounds find all that matters, and a bound keeps the time linear. */
#define MAX_ROUNDS 8

static void prune_function(struct program *program __maybe_unused, struct function *function)
{
	/* A function may be called inside a try. */
	struct pruner pruner = { .tries = !!function->decl, .changed = true };

	for (int round = 0; pruner.changed && round < MAX_ROUNDS; round++) {
		pruner.changed = false;
		count_local_accesses(function);
		prune(&pruner, function->body);
	}
}

void prune_dead_code(struct program *program)
{
	if (!program->options->unoptimized)
		program_each_body(program, prune_function);
}
