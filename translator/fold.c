// SPDX-License-Identifier: GPL-2.0
/* Constant folding. What would fail, such as a division by 0, is left to fail when it runs. */
#include "runtime/abi/arith.h"
#include "translator/passes.h"

static bool is_number(const struct node *node)
{
	return node->kind == NODE_NUMBER;
}

static void become_number(struct node *node, int64_t number)
{
	*node = (struct node){
		.kind = NODE_NUMBER, .type = TYPE_LONG, .loc = node->loc, .number = number
	};
}

static int64_t apply(enum op op, int64_t a, int64_t b)
{
	switch (op) {
	case OP_ADD:
		return sonde_add(a, b);
	case OP_SUB:
		return sonde_sub(a, b);
	case OP_MUL:
		return sonde_mul(a, b);
	case OP_DIV:
		return sonde_div(a, b);
	case OP_MOD:
		return sonde_mod(a, b);
	case OP_SHL:
		return sonde_shl(a, b);
	case OP_SHR:
		return sonde_shr(a, b);
	case OP_USHR:
		return sonde_ushr(a, b);
	case OP_BIT_AND:
		return a & b;
	case OP_BIT_OR:
		return a | b;
	case OP_BIT_XOR:
		return a ^ b;
	case OP_AND:
		return a && b;
	case OP_OR:
		return a || b;
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_LT:
		return a < b;
	case OP_LE:
		return a <= b;
	case OP_GT:
		return a > b;
	case OP_GE:
		return a >= b;
	case OP_NOT:
		return !b;
	default:
		return ~b;
	}
}

static void fold_binary(struct node *node)
{
	const struct node *left = node->left, *right = node->right;

	if (!is_number(left))
		return;
	if (node->op == OP_AND && !left->number)
		become_number(node, 0);
	else if (node->op == OP_OR && left->number)
		become_number(node, 1);
	else if (is_number(right) && (right->number || (node->op != OP_DIV && node->op != OP_MOD)))
		become_number(node, apply(node->op, left->number, right->number));
}

void fold_expression(struct node *node)
{
	node_each_child(slot, node)
		fold_expression(*slot);
	if (node->kind == NODE_UNARY && is_number(node->left)) {
		become_number(node, apply(node->op, 0, node->left->number));
	} else if (node->kind == NODE_BINARY) {
		fold_binary(node);
	} else if ((node->kind == NODE_TERNARY || node->kind == NODE_IF) && is_number(node->cond)) {
		const struct node *taken = node->cond->number ? node->then : node->otherwise;

		*node = taken ? *taken : (struct node){ .kind = NODE_BLOCK, .loc = node->loc };
	}
}

static void fold_function(struct program *program __maybe_unused, struct function *function)
{
	fold_expression(function->body);
}

void fold_constants(struct program *program)
{
	program_each_body(program, fold_function);
}
