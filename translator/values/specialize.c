// SPDX-License-Identifier: GPL-2.0
/*
 * `$count` is not the same at every site. A handler is copied for each set of sites that agree on
 * the variables that it uses, and so are the functions that use such variables for it.
 */
#include "translator/values/values.h"

/* What code needs to know of where it runs. Each includes the one before. */
enum need {
	NEEDS_NOTHING,
	NEEDS_OBJECT,
	NEEDS_SITE
};

static bool searches_objects(const struct node *node)
{
	return node_is_at(node, AT_CAST) || node_is_at(node, AT_VAR) || node_is_at(node, AT_ENUM) ||
	       node_is_at(node, AT_ENUMNAME);
}

static enum need own_need(const struct node *node)
{
	bool ours = is_in(node->loc, ORIGIN_SYSTEM);

	if (node->kind == NODE_TARGET || (node_is_at(node, AT_VAR) && node->list.n == 1 && !ours))
		return NEEDS_SITE;
	if (searches_objects(node) && !ours)
		return NEEDS_OBJECT;
	return node->kind == NODE_CALL ? node->function->need : NEEDS_NOTHING;
}

static bool raise_need(struct node *node, void *context)
{
	struct function *function = context;

	function->need = MAX(function->need, (unsigned int)own_need(node));
	return true;
}

/* Callees mostly follow their callers, so few rounds are needed. */
static void find_needs(struct program *program)
{
	for (bool changed = true; changed;) {
		changed = false;
		for (uint32_t i = program->functions.n; i--;) {
			struct function *function = program->functions.v[i];
			unsigned int before = function->need;

			node_walk(function->body, raise_need, function);
			changed |= function->need != before;
		}
	}
}

static bool rebind(struct node *node, void *context)
{
	const struct function *copy = context;

	if (node->kind == NODE_NAME && node->var && node->var->kind != VAR_GLOBAL)
		node->var = copy->vars.v[node->var->index];
	return true;
}

/* Gives a function that was copied field by field a body and variables of its own. */
static void separate(struct arena *arena, struct function *copy)
{
	struct vars shared = copy->vars;

	copy->vars = (struct vars){};
	vec_each(var, &shared)
		vec_push(arena, &copy->vars, arena_memdup(arena, var, sizeof(*var)));
	copy->body = node_clone(arena, copy->body);
	node_walk(copy->body, rebind, copy);
}

static struct scope *scope_of_object(struct resolver *resolver, struct object *object)
{
	struct arena *arena = resolver->program->arena;
	const char *key = arena_printf(arena, "%p", (void *)object);
	struct scope *scope = table_get(&resolver->scopes, key);

	if (!scope) {
		scope = scope_of_site(arena, NULL);
		scope->object = object;
		table_set(arena, &resolver->scopes, key, scope);
	}
	return scope;
}

struct function *function_for_scope(struct resolver *resolver, struct function *function,
				    struct scope *scope)
{
	struct arena *arena = resolver->program->arena;
	struct function *copy;
	const char *key;

	if (!function->need)
		return function;
	if (function->need == NEEDS_OBJECT)
		scope = scope_of_object(resolver, scope->object);
	key = arena_printf(arena, "%p %p", (void *)function, (void *)scope);
	copy = table_get(&resolver->copies, key);
	if (copy)
		return copy;
	copy = arena_memdup(arena, function, sizeof(*function));
	separate(arena, copy);
	copy->need = NEEDS_NOTHING;
	copy->scope = scope;
	table_set(arena, &resolver->copies, key, copy);
	vec_push(arena, &resolver->program->functions, copy);
	return copy;
}

/* The names that a handler looks up, itself or through calls. */
struct name_search {
	struct program *program;
	struct table names; /* the value is not NULL if a global may answer to it */
	struct functions pending;
};

static bool note_name(struct node *node, void *context)
{
	struct name_search *search = context;
	struct arena *arena = search->program->arena;
	const char *name = NULL;

	if (node->kind == NODE_TARGET)
		name = node->text + 1;
	else if (node_is_at(node, AT_VAR) && node->list.v[0]->kind == NODE_STRING)
		name = node->list.v[0]->text;
	if (name && !table_get(&search->names, name))
		table_set(arena, &search->names, name,
			  is_in(node->loc, ORIGIN_SYSTEM) ? NULL : node);
	if (node->kind == NODE_CALL && node->function->need == NEEDS_SITE &&
	    node->function->visit != search->program->visit) {
		node->function->visit = search->program->visit;
		vec_push(arena, &search->pending, node->function);
	}
	return true;
}

static void sign_formula(struct strbuf *out, const struct formula *formula)
{
	if (!formula)
		return;
	strbuf_addf(out, "(%d %lld", formula->kind, (long long)formula->number);
	sign_formula(out, formula->a);
	sign_formula(out, formula->b);
	sign_formula(out, formula->c);
	strbuf_addc(out, ')');
}

static void sign_found(struct strbuf *out, const struct found *found)
{
	const struct site_variable *supplied = found->supplied;

	if (supplied) {
		strbuf_addf(out, "%p %d%d %s %s", (void *)supplied->type, found->at_call,
			    supplied->in_user_memory, supplied->code ?: "", supplied->setter ?: "");
		return;
	}
	strbuf_addf(out, "%p %d", (void *)found->variable->type, found->at_call);
	vec_each(piece, &found->variable->pieces) {
		strbuf_addf(out, " %d %llu", piece.kind, (unsigned long long)piece.bit_size);
		sign_formula(out, piece.formula);
	}
}

/* Appends all that lowering could learn from a name. */
static void sign_name(struct resolver *resolver, struct scope *scope, const char *name,
		      bool globals, struct strbuf *out)
{
	struct strings group = {};
	struct found found;

	strbuf_addf(out, "\n%s=", name);
	if (!scope_find(resolver, scope, name, globals, &found))
		sign_found(out, &found);
	else if (scope_group(resolver, scope, name, &group))
		strbuf_addf(out, "%d", scope_is_described(resolver, scope));
	vec_each(member, &group)
		sign_name(resolver, scope, member, true, out);
}

/* Appends the handlers that take a handler's place, and gives each its scope. */
static void split_handler(struct resolver *resolver, struct handler *handler, struct handlers *out)
{
	struct program *program = resolver->program;
	struct name_search search = { .program = program };
	struct arena *arena = program->arena;
	struct table by_signature = {};

	program->visit++;
	vec_push(arena, &search.pending, &handler->function);
	vec_each(function, &search.pending)
		node_walk(function->body, note_name, &search);
	vec_each(site, &handler->sites) {
		struct scope *scope = scope_of_site(arena, site);
		struct handler *copy;
		STRBUF(signature);

		strbuf_addf(&signature, "%p %u", (void *)scope->object,
			    site->flags & SONDE_SITE_RETURN);
		table_each(name, &search.names)
			sign_name(resolver, scope, name.key, name.value, &signature);
		copy = table_get(&by_signature, signature.data);
		if (!copy) {
			copy = arena_memdup(arena, handler, sizeof(*handler));
			separate(arena, &copy->function);
			copy->function.scope = scope;
			copy->sites = (struct sites){};
			table_set(arena, &by_signature, strbuf_copy(&signature, arena), copy);
			vec_push(arena, out, copy);
		}
		vec_push(arena, &copy->sites, site);
	}
}

static void split_handlers(struct resolver *resolver)
{
	struct program *program = resolver->program;
	struct handlers all = {};

	vec_each(handler, &program->handlers) {
		struct function *function = &handler->function;

		if (function->stage == STAGE_BOUND)
			node_walk(function->body, raise_need, function);
		if (function->stage == STAGE_BOUND && function->need && handler->sites.n)
			split_handler(resolver, handler, &all);
		else
			vec_push(program->arena, &all, handler);
	}
	program->handlers = all;
}

/* Only their copies run. */
static void drop_originals(struct program *program)
{
	uint32_t kept = 0;

	vec_each(function, &program->functions)
		if (!function->need)
			program->functions.v[kept++] = function;
	program->functions.n = kept;
}

void resolve_values(struct program *program)
{
	struct resolver resolver = { .program = program };

	find_needs(program);
	/* Lowering may call on the library, which may have values and probes of its own. */
	do {
		split_handlers(&resolver);
		vec_each(handler, &program->handlers)
			lower_function(&resolver, &handler->function);
		vec_each(function, &program->functions)
			if (!function->need)
				lower_function(&resolver, function);
	} while (bind_names(program));
	drop_originals(program);
}
