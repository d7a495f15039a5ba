// SPDX-License-Identifier: GPL-2.0
/* The call graph: which functions are in use, which recurse, and what running each can do. */
#include "runtime/abi/primitives.h"
#include "translator/embedded.h"
#include "translator/passes.h"

static void add_access_effects(struct var *var, unsigned int access,
			       const struct node *node __maybe_unused, void *context)
{
	unsigned int *effects = context;

	if (var->kind == VAR_GLOBAL)
		*effects |= EFFECT_USES_GLOBAL;
	if (access & (ACCESS_CHANGE | ACCESS_SORT))
		*effects |= var->kind == VAR_GLOBAL ? EFFECT_SETS_GLOBAL : EFFECT_SETS_LOCAL;
}

static unsigned int primitive_effects(const struct primitive *primitive)
{
	if (streq(primitive->name, "error"))
		return EFFECT_RAISES;
	if (!(primitive->flags & SONDE_PURE))
		return EFFECT_ACTS;
	return primitive->flags & SONDE_FAILS ? EFFECT_FAULTS : 0;
}

static unsigned int own_effects(const struct node *node)
{
	switch (node->kind) {
	case NODE_CALL:
		return node->function->effects;
	case NODE_PRIMITIVE:
		return primitive_effects(node->primitive);
	case NODE_PRINT:
		return node->print->to_string ? EFFECT_FAULTS : EFFECT_ACTS;
	case NODE_ASSIGN:
	case NODE_BINARY:
		return node->op == OP_DIV || node->op == OP_MOD ? EFFECT_RAISES : 0;
	case NODE_INVALID:
		return node->number == INVALID_ACTS ? EFFECT_ACTS : 0;
	case NODE_MATCH: /* matched() remembers it */
		return EFFECT_ACTS;
	case NODE_EMBEDDED:
		return embedded_has_marker(node, "pure") ? EFFECT_FAULTS : EFFECT_ACTS;
	case NODE_AT:
		return at_reads_statistic(node->at) ? EFFECT_RAISES : 0;
	case NODE_FOR:
	case NODE_FOREACH:
	case NODE_NEXT:
		return EFFECT_RAISES;
	default:
		return 0;
	}
}

static bool add_own_effects(struct node *node, void *effects)
{
	*(unsigned int *)effects |= own_effects(node);
	return true;
}

unsigned int node_effects(struct node *node)
{
	unsigned int effects = 0;

	node_walk(node, add_own_effects, &effects);
	walk_accesses(node, add_access_effects, &effects);
	return effects;
}

struct collector {
	struct program *program;
	struct reach *reach;
};

static bool collect_call(struct node *node, void *context)
{
	struct collector *collector = context;

	if (node->kind == NODE_CALL)
		vec_push(collector->program->arena, &collector->reach->callees, node->function);
	return true;
}

static void collect_use(struct var *var, unsigned int access, const struct node *node,
			void *context)
{
	struct collector *collector = context;

	if (var->kind == VAR_GLOBAL)
		vec_push(collector->program->arena, &collector->reach->uses,
			 { var, access, node->loc });
}

void find_reach(struct program *program, struct node *node, struct reach *reach)
{
	struct collector collector = { program, reach };

	reach->callees.n = reach->uses.n = 0;
	node_walk(node, collect_call, &collector);
	walk_accesses(node, collect_use, &collector);
}

static void walk_reach(uint32_t stamp, const struct reach *reach, use_fn *visit, void *context)
{
	vec_each_ref(use, &reach->uses)
		visit(use, context);
	vec_each(callee, &reach->callees) {
		if (callee->visit == stamp)
			continue;
		callee->visit = stamp;
		if (callee->effects & EFFECT_USES_GLOBAL)
			walk_reach(stamp, &callee->reach, visit, context);
	}
}

void walk_global_uses(struct program *program, const struct reach *reach, use_fn *visit,
		      void *context)
{
	walk_reach(++program->visit, reach, visit, context);
}

/*
 * Tarjan's algorithm, which finishes each group of mutually recursive functions after its
 * callees.
 */
struct tracer {
	struct program *program;
	struct functions open, done;
	uint32_t count;
};

#define FINISHED UINT32_MAX

static void finish_group(struct tracer *tracer, struct function *first)
{
	uint32_t start = tracer->open.n;
	unsigned int effects = 0;

	while (tracer->open.v[--start] != first)
		first->recursive = true;
	for (uint32_t i = start; i < tracer->open.n; i++)
		effects |= node_effects(tracer->open.v[i]->body);
	for (uint32_t i = start; i < tracer->open.n; i++) {
		struct function *member = tracer->open.v[i];

		member->recursive = first->recursive;
		member->effects =
			(effects & ~EFFECT_SETS_LOCAL) | (member->recursive ? EFFECT_RAISES : 0);
		member->low = FINISHED;
		member->index = tracer->done.n;
		if (member->decl)
			vec_push(tracer->program->arena, &tracer->done, member);
	}
	tracer->open.n = start;
}

static void trace(struct tracer *tracer, struct function *function)
{
	uint32_t order = tracer->count++;

	function->visit = tracer->program->visit;
	function->low = order;
	function->effects = 0;
	function->recursive = false;
	vec_push(tracer->program->arena, &tracer->open, function);
	find_reach(tracer->program, function->body, &function->reach);
	vec_each(callee, &function->reach.callees) {
		if (callee->visit != function->visit)
			trace(tracer, callee);
		function->recursive |= callee == function;
		function->low = MIN(function->low, callee->low);
	}
	if (function->low == order)
		finish_group(tracer, function);
}

static void count_global_accesses(struct program *program __maybe_unused, struct function *function)
{
	vec_each(use, &function->reach.uses) {
		use.var->reads += !!(use.access & ACCESS_READ);
		use.var->changes += !!(use.access & ACCESS_CHANGE);
	}
}

void trace_calls(struct program *program)
{
	struct tracer tracer = { .program = program };

	program->visit++;
	vec_each(handler, &program->handlers)
		trace(&tracer, &handler->function);
	program->functions = tracer.done;
	vec_each(var, &program->globals)
		var->reads = var->changes = 0;
	program_each_body(program, count_global_accesses);
}
