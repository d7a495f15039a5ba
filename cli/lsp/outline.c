// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/outline.h"

#include "translator/values/values.h"

static void walk_probe(const struct probe_decl *decl, bool (*visit)(struct node *, void *),
		       void *context)
{
	vec_each(point, &decl->points)
		node_walk(point->condition, visit, context);
	node_walk(decl->body, visit, context);
	node_walk(decl->epilogue, visit, context);
}

void outline_walk(const struct unit *unit, bool (*visit)(struct node *node, void *context),
		  void *context)
{
	vec_each(decl, &unit->functions)
		node_walk(decl->body, visit, context);
	vec_each(decl, &unit->aliases)
		walk_probe(decl, visit, context);
	vec_each(decl, &unit->probes)
		walk_probe(decl, visit, context);
}

/* The passes rely on an operator having its arguments. */
static bool drop_miscounted(struct node *node, __maybe_unused void *context)
{
	static const struct {
		unsigned int fewest, most;
	} arities[] = {
#define AT(name, spelling, fewest, most) [AT_##name] = { fewest, most },
#include "lang/operators.def"
#undef AT
	};

	if (node->kind == NODE_AT &&
	    (node->list.n < arities[node->at].fewest || node->list.n > arities[node->at].most))
		*node = (struct node){ .kind = NODE_INVALID, .loc = node->loc };
	return true;
}

struct unit *outline_parse(struct analysis *analysis)
{
	struct unit *unit = analysis_parse(analysis, true);
	struct program *program = analysis->program;

	outline_walk(unit, drop_miscounted, NULL);
	vec_each(decl, &unit->functions)
		if (!decl->body && !decl->library)
			decl->body = node_create(analysis->arena, NODE_BLOCK, decl->loc);
	program->env.listing = true;
	library_load(&program->library, &program->lang);
	return unit;
}

/* An alias has no sites until it is used, so the one at the cursor also becomes a probe. */
static void use_alias(struct program *program, const struct probe_decl *alias)
{
	struct probe_decl *probe = arena_new(program->arena, struct probe_decl);

	probe->loc = alias->loc;
	probe->points = alias->points;
	probe->body = node_create(program->arena, NODE_BLOCK, alias->loc);
	if (alias->body)
		vec_push(program->arena, &probe->body->list, alias->body);
	if (alias->epilogue)
		vec_push(program->arena, &probe->body->list, alias->epilogue);
	vec_push(program->arena, &program->probes, probe);
}

/* A function that depends on where it runs is left out of the program unless a probe calls it. */
static void add_uncalled(struct program *program, const struct cursor *cursor,
			 struct bodies *bodies)
{
	struct resolver resolver = { .program = program };

	table_each(entry, &program->library.functions) {
		const struct symbol *symbol = entry.value;

		while (symbol && !cursor_is_near(cursor, symbol->function_decl->loc))
			symbol = symbol->next;
		if (!symbol || !symbol->function)
			continue;
		lower_function(&resolver, symbol->function);
		vec_push(program->arena, bodies, { .function = symbol->function });
	}
}

void outline_resolve(struct analysis *analysis, const struct cursor *cursor, struct bodies *bodies)
{
	struct program *program = analysis->program;

	vec_each(alias, &program->script.v[0]->aliases)
		if (cursor_is_near(cursor, alias->loc))
			use_alias(program, alias);
	bind_names(program);
	if (program->functions.n > MAX_FUNCTIONS)
		return;
	resolve_values(program);
	infer_types(program);
	vec_each(handler, &program->handlers)
		if (cursor_is_near(cursor, handler->function.loc))
			vec_push(program->arena, bodies, { &handler->function, handler });
	vec_each(function, &program->functions)
		if (function->decl && cursor_is_near(cursor, function->loc))
			vec_push(program->arena, bodies, { .function = function });
	if (!bodies->n)
		add_uncalled(program, cursor, bodies);
}
