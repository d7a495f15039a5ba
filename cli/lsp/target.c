// SPDX-License-Identifier: GPL-2.0
/* The names of the probed code: $variables, and members. */
#include <inttypes.h>

#include "cli/lsp/items.h"
#include "cli/lsp/outline.h"
#include "translator/values/values.h"

/* A wildcard may have thousands, and each takes a search of the debuginfo. */
#define MAX_SITES 100
#define MAX_ANONYMOUS_DEPTH 32

/* The local that is given the start of the chain before the cursor. */
#define MARKER "__at_cursor"

static const char *type_of_found(const struct found *found)
{
	const struct data_type *type =
		found->variable ? found->variable->type : found->supplied->type;

	if (type)
		return data_type_spelling(type);
	return found->supplied && found->supplied->is_string ? "string" : "long";
}

/* A name comes without its first dollar. One that cannot be read is described, but not offered. */
static void add_variable(struct items *items, struct resolver *resolver, struct scope *scope,
			 const char *name)
{
	struct item item = { ITEM_VARIABLE, .name = arena_printf(items->arena, "$%s", name) };
	bool completes = items->cursor->completes;
	struct found found;

	if (!items_want(items, item.name) || scope_find(resolver, scope, name, !completes, &found))
		return;
	item.detail = arena_printf(items->arena, "%s:%s", item.name, type_of_found(&found));
	if (found.variable ? !found.variable->pieces.n : !found.supplied->code)
		item.help = "its value cannot be had at this site";
	if (!completes || !item.help)
		items_add(items, item);
}

static void add_variables(struct items *items, struct resolver *resolver, struct scope *scope)
{
	static const char *const groups[] = { "$$return", "$$parms", "$$locals", "$$vars" };
	struct strings names = {};

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (scope_group(resolver, scope, groups[i] + 1, &names))
			items_offer(items,
				    (struct item){ ITEM_VALUE, groups[i],
						   .detail = arena_printf(items->arena, "%s:string",
									  groups[i]) });
	vec_each(supplied, &scope->site->variables)
		if (!streq(supplied.name, SITE_CONDITION))
			vec_push(items->arena, &names, supplied.name);
	/* It may be one of the program's globals, which are not listed. */
	if (!items->cursor->completes)
		vec_push(items->arena, &names, items->cursor->word + 1);
	vec_each(name, &names)
		add_variable(items, resolver, scope, name);
}

void find_target_variables(struct items *items)
{
	struct bodies bodies = {};
	struct resolver resolver;
	unsigned int count = 0;

	outline_parse(items->analysis);
	outline_resolve(items->analysis, items->cursor, &bodies);
	resolver = (struct resolver){ .program = items->analysis->program };
	vec_each(body, &bodies) {
		struct scope *scope = body.function->scope;

		if (body.handler) {
			vec_each(site, &body.handler->sites)
				if (count++ < MAX_SITES)
					add_variables(items, &resolver,
						      scope_of_site(items->arena, site));
		} else if (scope && scope->site && count++ < MAX_SITES) {
			add_variables(items, &resolver, scope);
		}
	}
}

/* The bracket that one closes, or a T_END. */
static const struct token *opener_of(const struct token *token)
{
	for (int depth = paren_step(token); depth && token->kind != T_END;)
		depth += paren_step(--token);
	return token;
}

static bool is_callee(const struct token *token)
{
	return token->kind == T_NAME || token->kind == T_AT || token->kind == T_AT_NAME;
}

/* The first token of a chain such as f(x)->a[1]->b, given its last; or NULL. */
static const struct token *chain_start(const struct token *token)
{
	while (token->kind == ']' || (token->kind == T_NAME && token[-1].kind == T_ARROW)) {
		token = token->kind == ']' ? opener_of(token) : token - 1;
		if (token->kind == T_END)
			return NULL;
		token--;
	}
	if (token->kind != ')')
		return is_callee(token) || token->kind == T_TARGET ? token : NULL;
	token = opener_of(token);
	return token->kind == T_END ? NULL : token - is_callee(token - 1);
}

/*
 * The statement at the cursor may never parse, so its chain is copied to one of its own. That goes
 * where no parenthesis is open, and the parser drops what it cuts in two.
 */
static int copy_chain(struct analysis *analysis, const struct cursor *cursor)
{
	const struct token *arrow = cursor->token - 1, *start = chain_start(arrow - 1);

	if (!start)
		return -1;
	return analysis_insert(analysis, (cursor->paren ?: start)->loc.offset,
			       arena_printf(analysis->arena, "; " MARKER " = %.*s;",
					    arrow->loc.offset - start->loc.offset,
					    analysis->source->text + start->loc.offset));
}

static bool find_copy(struct node *node, void *copy)
{
	if (node->kind == NODE_ASSIGN && node->left->kind == NODE_NAME &&
	    streq(node->left->text, MARKER))
		*(struct node **)copy = node;
	return true;
}

/* Returns what a chain starts from. Indices and addresses, which no type depends on, become 0. */
static struct node *simplify_to_root(struct arena *arena, struct node *node)
{
	for (; is_chain(node); node = node->left) {
		if (node->kind == NODE_INDEX || node_is_at(node, AT_CAST))
			node->list.v[0] = node_number(arena, node->loc, 0);
		if (!node->left)
			break;
	}
	return node;
}

/* A root that is a name or a call has the type that has flowed into the marker. */
static const struct data_type *type_of_chain(struct resolver *resolver, struct function *function,
					     struct node *chain)
{
	struct program *program = resolver->program;
	struct node *root = simplify_to_root(program->arena, chain);
	struct lowering lw = {
		.resolver = resolver,
		.program = program,
		.why = &resolver->why,
		.function = function,
		.scope = function->scope ?: scope_of_site(program->arena, NULL),
	};
	struct value value;

	vec_each(var, &function->vars) {
		if (!streq(var->name, MARKER))
			continue;
		if (!is_chain(root))
			*root = *node_of_var(program, root->loc, var);
		return evaluate(&lw, chain, &value) ? NULL : value.type;
	}
	return NULL;
}

static void add_member(struct items *items, const struct data_member *member,
		       const struct data_type *owner)
{
	STRBUF(help);

	strbuf_addf(&help, "in %s, at byte %" PRIu64, data_type_spelling(data_type_plain(owner)),
		    member->bit_offset / 8);
	if (member->bit_size)
		strbuf_addf(&help, ": %u bit%s from bit %" PRIu64, member->bit_size,
			    member->bit_size == 1 ? "" : "s", member->bit_offset % 8);
	items_add(items, (struct item){ ITEM_MEMBER, member->name,
					arena_printf(items->arena, "%s:%s", member->name,
						     data_type_spelling(member->type)),
					.help = strbuf_copy(&help, items->arena) });
}

/* Those of an anonymous member or a base class count as the owner's. */
static void add_members(struct items *items, const struct data_type *owner,
			const struct data_type *part, unsigned int depth)
{
	struct failure unused;

	if (!is_aggregate(part) || depth > MAX_ANONYMOUS_DEPTH)
		return;
	vec_each(member, data_type_members(part)) {
		if (!member.name)
			add_members(items, owner, member.type, depth + 1);
		else if (items_want(items, member.name) &&
			 !data_type_member(owner, member.name, &member, &unused))
			add_member(items, &member, owner);
	}
}

void find_members(struct items *items)
{
	struct analysis *analysis = items->analysis;
	struct arena *arena = items->arena;
	struct node *copy = NULL, *chain;
	struct bodies bodies = {};
	struct resolver resolver;

	if (copy_chain(analysis, items->cursor))
		return;
	outline_walk(outline_parse(analysis), find_copy, &copy);
	if (!copy)
		return;
	chain = node_clone(arena, copy->right);
	copy->right = simplify_to_root(arena, copy->right);
	outline_resolve(analysis, items->cursor, &bodies);
	resolver = (struct resolver){ .program = analysis->program };
	for (uint32_t i = 0; i < MIN(bodies.n, MAX_SITES); i++) {
		const struct data_type *type =
			type_of_chain(&resolver, bodies.v[i].function, node_clone(arena, chain));

		while (type && type->kind == DATA_POINTER)
			type = data_type_target(type);
		add_members(items, type, type, 0);
	}
}
