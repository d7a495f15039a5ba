// SPDX-License-Identifier: GPL-2.0
/* Assignments to the probed code's data. */
#include "translator/values/values.h"

static int check_store(struct lowering *lw, const struct node *node, const struct value *value)
{
	const struct site_variable *supplied = value->supplied;
	const struct data_type *type = value->type;

	if (value->at_call) {
		failure_set(lw->why, "'%s' no longer exists when the function returns",
			    value->name);
		return remedy(lw->why, "change it in a probe without .return");
	}
	if (supplied ? !supplied->setter : !type || value->is_cast)
		return fail(lw->why, "'%s' cannot be assigned to", value->name);
	if (type && type->kind != DATA_INTEGER && type->kind != DATA_ENUM &&
	    type->kind != DATA_POINTER && (type->kind != DATA_FLOAT || type->size != 8))
		return fail(lw->why, "'%s' cannot be assigned to: its type is '%s'", value->name,
			    data_type_spelling(type));
	if (!lw->program->options->guru && !(supplied && supplied->safe_to_set)) {
		failure_set(lw->why,
			    "assigning to '%s' changes the probed code's data, and needs -g",
			    value->name);
		return remedy(
			lw->why,
			node->kind == NODE_ASSIGN && node->op == OP_NONE ?
				"run with -g if that is what you want; to compare, write '=='" :
				"run with -g if that is what you want");
	}
	return 0;
}

struct node *lower_store(struct lowering *lw, struct node *node)
{
	struct node *new = node->right ?: make_number(lw, 1), *old = NULL, *steps = NULL, *store;
	const struct site_variable *supplied;
	struct value value;

	if (evaluate(lw, node->left, &value) || check_store(lw, node, &value))
		return NULL;
	supplied = value.supplied;
	if (supplied && supplied->appender && node->op == OP_CONCAT)
		return make_snippet(lw, supplied->appender, new);
	/* The address is used more than once, and computing it may have effects. */
	if (value.n_parts == 1 && value.parts[0].kind == PIECE_MEMORY)
		steps = make_temporary(lw, &value.parts[0].node);
	if (node->op != OP_NONE) {
		old = value_read(lw, &value);
		if (!old)
			return NULL;
		steps = make_sequence(lw, steps, make_temporary(lw, &old));
		new = make_binary(lw, node->op, make_copy(lw, old), new);
	} else if (value.type) {
		/* A string is then a type mismatch at the right place. */
		new = node_wrap(lw->program, NODE_UNARY, new);
		new->op = OP_ADD;
	}
	steps = make_sequence(lw, steps, make_temporary(lw, &new));
	store = supplied ? make_snippet(lw, supplied->setter, new) : write_bits(lw, &value, new);
	if (!store)
		return NULL;
	return make_sequence(lw, make_sequence(lw, steps, store), node->postfix ? old : new);
}
