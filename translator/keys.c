// SPDX-License-Identifier: GPL-2.0
/* Guesses whether arrays stay small. It only sizes memory, so a doubt means that they do not. */
#include "translator/passes.h"

#define MAX_DEPTH 6

struct search {
	struct function *function;
	const struct var *var; /* whose assignments are looked for; NULL for returns */
	uint32_t depth;
	bool has_many;
};

static bool has_few_values(struct function *function, struct node *node, uint32_t depth);

static bool is_narrow_primitive(const char *name)
{
	static const char *const names[] = {
		"pp",
		"pn",
		"ppfunc",
		"site_key",
		"probe_type",
		"tracepoint",
		"cpu",
		"pid",
		"tid",
		"ppid",
		"uid",
		"execname",
		"sample_process",
		"syscall_number",
		"syscall_row_name",
		"in_interrupt",
		"in_kernel_thread",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (streq(names[i], name))
			return true;
	return false;
}

static bool check_source(struct node *node, void *context)
{
	struct search *search = context;
	struct node *value = NULL;

	if (!search->var && node->kind == NODE_RETURN)
		value = node->left;
	else if (search->var && node->kind == NODE_ASSIGN && node_var(node->left) == search->var)
		value = node;
	search->has_many |= value && !has_few_values(search->function, value, search->depth + 1);
	return !search->has_many;
}

static bool count_assignment(struct node *node, void *context)
{
	struct search *search = context;

	search->depth += node->kind == NODE_ASSIGN && node_var(node->left) == search->var;
	return true;
}

/* Of a function's results, or of a local that nothing but assignments changes. */
static bool has_few_sources(struct function *function, const struct var *var, uint32_t depth)
{
	struct search search = { function, var, .depth = depth }, count = { .var = var };

	if (var)
		node_walk(function->body, count_assignment, &count);
	if (!function->body || (var && count.depth != var->changes))
		return false;
	node_walk(function->body, check_source, &search);
	return !search.has_many;
}

static bool has_few_values(struct function *function, struct node *node, uint32_t depth)
{
	if (depth > MAX_DEPTH)
		return false;
	switch (node->kind) {
	case NODE_NUMBER:
	case NODE_STRING:
		return true;
	case NODE_PRIMITIVE:
		return is_narrow_primitive(node->primitive->name);
	case NODE_CALL:
		return has_few_sources(node->function, NULL, depth);
	case NODE_NAME:
		return node->var->kind == VAR_LOCAL && has_few_sources(function, node->var, depth);
	case NODE_ASSIGN:
		return node->op == OP_NONE && has_few_values(function, node->right, depth);
	case NODE_TERNARY:
		return has_few_values(function, node->then, depth + 1) &&
		       has_few_values(function, node->otherwise, depth + 1);
	default:
		return false;
	}
}

static bool check_keys(struct node *node, void *context)
{
	struct search *search = context;

	if (node->kind == NODE_ASSIGN || node->kind == NODE_STEP)
		vec_each(key, &node->left->list)
			search->has_many =
				search->has_many || !has_few_values(search->function, key, 0);
	return !search->has_many;
}

static bool gives_many_keys(struct function *function)
{
	struct search search = { .function = function };

	node_walk(function->body, check_keys, &search);
	return search.has_many;
}

/* The report of latencies has a row for each function. */
bool may_have_many_keys(struct program *program)
{
	if (program->report && starts_with(program->report->text, "latency "))
		return false;
	vec_each(function, &program->functions)
		if (gives_many_keys(function))
			return true;
	vec_each(handler, &program->handlers)
		if (gives_many_keys(&handler->function))
			return true;
	return false;
}
