// SPDX-License-Identifier: GPL-2.0
/*
 * Follows a chain such as &@cast(p, "file")->f_path->dentry[0] from its root, one link at a
 * time.
 */
#include "translator/values/values.h"

bool is_chain(const struct node *node)
{
	if (node->kind == NODE_INDEX)
		return node->left->kind != NODE_NAME && !node_is_histogram(node->left);
	return node->kind == NODE_TARGET || node->kind == NODE_MEMBER ||
	       node->kind == NODE_ADDRESS || node_is_at(node, AT_CAST) || node_is_at(node, AT_VAR);
}

int evaluate_name(struct lowering *lw, const char *name, bool globals, struct value *value)
{
	const char *shown = arena_printf(lw->program->arena, "$%s", name);
	const struct site_variable *supplied;
	const struct place *place;
	struct found found;

	if (scope_find(lw->resolver, lw->scope, name, globals, &found)) {
		scope_explain(lw->resolver, lw->scope, name, globals);
		return -1;
	}
	supplied = found.supplied;
	/* Scripts ask that to tell one kernel's arguments from another's. */
	if (supplied && supplied->field && lw->in_defined && !starts_with(name, FIELD_PREFIX))
		return fail(lw->why, "'%s' is a field, and no argument", shown);
	if (supplied && supplied->unavailable)
		return fail(lw->why, "cannot read '%s' at %s: %s", shown, lw->scope->site->point,
			    supplied->unavailable);
	if (supplied) {
		*value = value_of_node(lw, make_snippet(lw, supplied->code, NULL),
				       (struct c_type){ .type = supplied->type,
							.in_process = supplied->in_user_memory });
		if (supplied->is_in_memory)
			value->parts[0].kind = PIECE_MEMORY;
		value->supplied = supplied;
		value->name = shown;
		value->at_call = found.at_call;
		return 0;
	}
	place = lw->scope->site->place;
	if (!found.variable->pieces.n)
		return explain_unavailable(place, found.variable, lw->why);
	*value = (struct value){ .name = shown, .at_call = found.at_call };
	return value_of_variable(lw, place->object, found.variable, value);
}

int get_names(struct lowering *lw, const struct node *node, uint32_t first, const char *names[2])
{
	names[0] = names[1] = "";
	for (uint32_t i = first; i < node->list.n; i++) {
		if (node->list.v[i]->kind != NODE_STRING) {
			lw->loc = node->list.v[i]->loc;
			failure_set(lw->why, "this argument of @%s must be a string literal",
				    at_spelling(node->at));
			return remedy(lw->why, "it is looked up before the script runs");
		}
		names[i - first] = node->list.v[i]->text;
	}
	if (!names[1][0])
		names[1] = NULL;
	return 0;
}

int evaluate_as_named(struct lowering *lw, struct node *node, bool is_pointer, struct value *value)
{
	struct node *number = node_wrap(lw->program, NODE_UNARY, node->list.v[0]);
	struct c_type type = lower(lw, node->list.v[0]);
	const char *names[2];

	lw->loc = node->loc;
	if (get_names(lw, node, 1, names))
		return -1;
	type.type = find_cast_type(lw, names[0], names[1]);
	if (!type.type)
		return -1;
	if (is_pointer)
		type.type = data_type_pointer(type.type);
	/* The plus has the argument checked for being a number. */
	number->op = OP_ADD;
	*value = value_of_node(lw, number, type);
	value->name = names[0];
	return 0;
}

static int evaluate_cast(struct lowering *lw, struct node *node, struct value *value)
{
	if (evaluate_as_named(lw, node, true, value))
		return -1;
	value->name = "@cast";
	value->is_cast = true;
	return 0;
}

static int evaluate_var(struct lowering *lw, struct node *node, struct value *value)
{
	const struct variable *variable;
	struct object *object;
	struct found found;
	const char *names[2];

	if (get_names(lw, node, 0, names))
		return -1;
	if (!names[1] && !scope_find(lw->resolver, lw->scope, names[0], false, &found))
		return evaluate_name(lw, names[0], false, value);
	variable = find_variable_in(lw, names[0], names[1], &object);
	if (!variable)
		return -1;
	*value = (struct value){ .name = variable->name };
	return value_of_variable(lw, object, variable, value);
}

/* A root that is any other expression has a type only if one has flowed into it. */
static int evaluate_expression(struct lowering *lw, struct node *node, struct value *value)
{
	struct c_type type = lower(lw, node);
	const char *name = node->kind == NODE_NAME ? node->text : "this";

	lw->loc = node->loc;
	if (node->kind == NODE_CALL)
		name = arena_printf(lw->program->arena, "%s()", node->text);
	if (type.type && !type.is_ambiguous) {
		*value = value_of_node(lw, node, type);
		value->name = name;
		return 0;
	}
	if (type.fault) {
		failure_set(lw->why, "%s", type.fault->text);
		return remedy(lw->why, "%s", type.fault->remedy);
	}
	failure_set(lw->why,
		    type.is_ambiguous ? "'%s' may point to more than one type here" :
					"it is not known what '%s' points to",
		    name);
	return remedy(lw->why, "give it a type, as in @cast(pointer, \"struct file\")");
}

static int evaluate_link(struct lowering *lw, struct node *node, struct value *value)
{
	if (node->kind == NODE_ADDRESS && !is_chain(node->left)) {
		failure_set(lw->why, "only the probed code's data has an address");
		return remedy(lw->why, "'&' goes before a $variable, a member, @cast or @var");
	}
	if (node->kind == NODE_INDEX && node->list.n != 1)
		return fail(lw->why, "an array of the probed code takes one index in each []");
	if (evaluate(lw, node->left, value))
		return -1;
	if (node->kind == NODE_INDEX) {
		lower(lw, node->list.v[0]);
		fold_expression(node->list.v[0]);
	}
	lw->loc = node->loc;
	if (!value->type) {
		failure_set(lw->why, "'%s' has no C type", value->name);
		return remedy(lw->why, "give it one, as in @cast(%s, \"struct file\")",
			      value->name);
	}
	if (node->kind == NODE_MEMBER)
		return value_member(lw, value, node->text);
	if (node->kind == NODE_INDEX)
		return value_index(lw, value, node->list.v[0]);
	return value_address(lw, value);
}

int evaluate(struct lowering *lw, struct node *node, struct value *value)
{
	lw->loc = node->loc;
	if (!is_chain(node))
		return evaluate_expression(lw, node, value);
	if (node->kind == NODE_TARGET)
		return evaluate_name(lw, node->text + 1, !is_in(node->loc, ORIGIN_SYSTEM), value);
	if (node_is_at(node, AT_CAST))
		return evaluate_cast(lw, node, value);
	if (node_is_at(node, AT_VAR))
		return evaluate_var(lw, node, value);
	return evaluate_link(lw, node, value);
}
