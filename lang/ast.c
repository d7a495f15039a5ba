// SPDX-License-Identifier: GPL-2.0
#include "lang/ast.h"

struct node *node_create(struct arena *arena, enum node_kind kind, struct loc loc)
{
	struct node *node = arena_new(arena, struct node);

	node->kind = kind;
	node->loc = loc;
	return node;
}

struct node *node_number(struct arena *arena, struct loc loc, int64_t number)
{
	struct node *node = node_create(arena, NODE_NUMBER, loc);

	node->type = TYPE_LONG;
	node->number = number;
	return node;
}

struct node *node_string(struct arena *arena, struct loc loc, const char *text)
{
	struct node *node = node_create(arena, NODE_STRING, loc);

	node->type = TYPE_STRING;
	node->text = text;
	return node;
}

struct node *node_clone(struct arena *arena, const struct node *node)
{
	struct node *copy;

	if (!node)
		return NULL;
	copy = arena_memdup(arena, node, sizeof(*node));
	copy->list.cap = node->list.n;
	copy->list.v = NULL;
	if (node->list.n)
		copy->list.v =
			arena_memdup(arena, node->list.v, node->list.n * sizeof(struct node *));
	node_each_child(slot, copy)
		*slot = node_clone(arena, *slot);
	if (node->kind == NODE_FOREACH && node->sort) {
		copy->sort = arena_memdup(arena, node->sort, sizeof(*node->sort));
		copy->sort->rank = node_clone(arena, node->sort->rank);
	}
	return copy;
}

struct node **node_next_child(struct node *node, uint32_t *position)
{
	while (*position < NODE_KIDS + node->list.n) {
		uint32_t at = (*position)++;
		struct node **slot =
			at < NODE_KIDS ? &node->kids[at] : &node->list.v[at - NODE_KIDS];

		if (*slot)
			return slot;
	}
	return NULL;
}

void node_walk(struct node *node, bool (*visit)(struct node *node, void *context), void *context)
{
	if (!node || !visit(node, context))
		return;
	node_each_child(slot, node)
		node_walk(*slot, visit, context);
}

const char *type_name(enum type type)
{
	static const char *const names[] = {
		[TYPE_UNKNOWN] = "unknown", [TYPE_LONG] = "long", [TYPE_STRING] = "string",
		[TYPE_STAT] = "statistic",  [TYPE_VOID] = "void", [TYPE_INT] = "int",
		[TYPE_UINT] = "uint",
	};

	return names[type];
}

const char *op_spelling(enum op op)
{
	static const char *const spellings[] = {
		[OP_NONE] = "",	      [OP_ADD] = "+",	  [OP_SUB] = "-",
		[OP_MUL] = "*",	      [OP_DIV] = "/",	  [OP_MOD] = "%",
		[OP_SHL] = "<<",      [OP_SHR] = ">>",	  [OP_BIT_AND] = "&",
		[OP_BIT_OR] = "|",    [OP_BIT_XOR] = "^", [OP_CONCAT] = ".",
		[OP_AND] = "&&",      [OP_OR] = "||",	  [OP_EQ] = "==",
		[OP_NE] = "!=",	      [OP_LT] = "<",	  [OP_LE] = "<=",
		[OP_GT] = ">",	      [OP_GE] = ">=",	  [OP_MATCH] = "=~",
		[OP_NO_MATCH] = "!~", [OP_NOT] = "!",	  [OP_COMPLEMENT] = "~",
		[OP_SAMPLE] = "<<<",  [OP_USHR] = ">>>",
	};

	return spellings[op];
}

const char *at_spelling(enum at at)
{
	static const char *const spellings[] = {
		[AT_NONE] = "",
#define AT(name, spelling, ...) [AT_##name] = (spelling),
#include "lang/operators.def"
#undef AT
	};

	return spellings[at];
}
