// SPDX-License-Identifier: GPL-2.0
/*
 * A uprobe can wait for a page that the program has yet to touch, but not once its handler has used
 * a global, and so holds a lock. What the handler is going to read is tried just before that.
 */
#include "translator/passes.h"

#define USES_GLOBAL (EFFECT_USES_GLOBAL | EFFECT_SETS_GLOBAL)
#define MAX_READS 16

struct look_ahead {
	struct program *program;
	struct node *tries;
};

static bool is_primitive(const struct node *node, const char *name)
{
	return node->kind == NODE_PRIMITIVE && streq(node->primitive->name, name);
}

/* Whether an expression has the same value anywhere in a handler. */
static bool is_fixed(struct node *node)
{
	if (node->kind != NODE_NUMBER && node->kind != NODE_BINARY && node->kind != NODE_UNARY &&
	    !is_primitive(node, "register") && !is_primitive(node, "uread"))
		return false;
	node_each_child(child, node)
		if (!is_fixed(*child))
			return false;
	return node->type == TYPE_LONG;
}

/* All of the library's functions with such a name take the address first. */
static bool reads_user_memory(const struct node *node)
{
	return is_primitive(node, "uread") || is_primitive(node, "ustring") ||
	       (node->kind == NODE_CALL && node->list.n && starts_with(node->text, "user_"));
}

static bool add_try(struct node *node, void *context)
{
	struct look_ahead *ahead = context;
	struct arena *arena = ahead->program->arena;
	struct node *read, *try;

	if (!reads_user_memory(node) || !is_fixed(node->list.v[0]) ||
	    ahead->tries->list.n == MAX_READS)
		return true;
	read = node_create(arena, NODE_PRIMITIVE, node->loc);
	read->text = "__uread";
	read->primitive = primitive_find(read->text);
	read->type = TYPE_LONG;
	vec_push(arena, &read->list, node_clone(arena, node->list.v[0]));
	vec_push(arena, &read->list, node_number(arena, node->loc, 1));
	try = node_create(arena, NODE_TRY, node->loc);
	try->attempt = node_wrap(ahead->program, NODE_EVAL, read);
	try->handler = node_create(arena, NODE_BLOCK, node->loc);
	vec_push(arena, &ahead->tries->list, try);
	return false;
}

/* Returns the place of the first statement that uses a global, and looks at all that follow it. */
static struct node **look_past_global(struct look_ahead *ahead, struct node **statement)
{
	struct node **first = NULL;

	if ((*statement)->kind != NODE_BLOCK) {
		if (!(node_effects(*statement) & USES_GLOBAL))
			return NULL;
		/* An element is looked up only after its keys and value are known. */
		if ((*statement)->kind != NODE_EVAL)
			node_walk(*statement, add_try, ahead);
		return statement;
	}
	vec_each_ref(inner, &(*statement)->list) {
		if (first)
			node_walk(*inner, add_try, ahead);
		else
			first = look_past_global(ahead, inner);
	}
	return first;
}

static void look_ahead_in(struct program *program, struct handler *handler)
{
	struct node **body = &handler->function.body, **first;
	struct look_ahead ahead = { program,
				    node_create(program->arena, NODE_BLOCK, (*body)->loc) };

	first = look_past_global(&ahead, body);
	if (!ahead.tries->list.n)
		return;
	vec_push(program->arena, &ahead.tries->list, *first);
	*first = ahead.tries;
}

void look_ahead_for_pages(struct program *program)
{
	if (!program_can(program, SONDE_CAN_WAIT_FOR_PAGES))
		return;
	vec_each(handler, &program->handlers) {
		if (!handler->sites.n || !site_is(handler->sites.v[0], IN_PROGRAM_CODE))
			continue;
		look_ahead_in(program, handler);
		if (handler->entry)
			look_ahead_in(program, handler->entry);
	}
}
