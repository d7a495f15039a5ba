// SPDX-License-Identifier: GPL-2.0
/* Expressions, which are evaluated from left to right. */
#include "runtime/abi/primitives.h"
#include "translator/emit/bpf/emit.h"
#include "translator/regex.h"

void copy_string(struct coder *c, struct spot to, struct spot from, bool append)
{
	push_context(c);
	push_spot(c, to);
	push_spot(c, from);
	call_runtime(c, append ? "sonde_code_string_append" : "sonde_code_string_copy", "lll:");
}

struct spot new_string_spot(struct coder *c)
{
	push_frame(c, new_buffer(c));
	return keep_top(c);
}

static bool is_too_long(const struct coder *c, const struct node *literal)
{
	return (int64_t)strlen(literal->text) >=
	       program_limit(c->emitter->program, SONDE_MAXSTRINGLEN);
}

static struct spot copy_of(struct coder *c, struct spot string)
{
	struct spot copy = new_string_spot(c);

	copy_string(c, copy, string, false);
	return copy;
}

struct spot spot_of(struct coder *c, struct node *node, bool pinned)
{
	struct spot spot;

	if (node->kind == NODE_NUMBER)
		return constant_spot(node->number);
	if (node->kind == NODE_STRING) {
		spot = constant_spot((int64_t)add_text(c->object, node->text));
		/* Copying one that is too long cuts it, and counts that. */
		return is_too_long(c, node) ? copy_of(c, spot) : spot;
	}
	if (node->type == TYPE_STRING && is_built(node)) {
		spot = new_string_spot(c);
		build_string(c, node, spot);
		return spot;
	}
	push_value(c, node);
	spot = keep_top(c);
	return pinned && node->type == TYPE_STRING ? copy_of(c, spot) : spot;
}

struct spot *spots_of(struct coder *c, const struct nodes *nodes, unsigned int after)
{
	struct spot *spots = arena_array(c->arena, struct spot, nodes->n);
	uint32_t at_risk = count_at_risk(nodes->v, nodes->n, after);

	vec_each(node, nodes)
		spots[node_index] = spot_of(c, node, node_index < at_risk);
	return spots;
}

void apply_operator(struct coder *c, enum op op)
{
	static const enum wasm_code codes[] = {
		[OP_ADD] = WASM_I64_ADD,   [OP_SUB] = WASM_I64_SUB,	[OP_MUL] = WASM_I64_MUL,
		[OP_DIV] = WASM_I64_DIV_S, [OP_MOD] = WASM_I64_REM_S,	[OP_SHL] = WASM_I64_SHL,
		[OP_SHR] = WASM_I64_SHR_S, [OP_USHR] = WASM_I64_SHR_U,	[OP_BIT_AND] = WASM_I64_AND,
		[OP_BIT_OR] = WASM_I64_OR, [OP_BIT_XOR] = WASM_I64_XOR, [OP_EQ] = WASM_I64_EQ,
		[OP_NE] = WASM_I64_NE,	   [OP_LT] = WASM_I64_LT_S,	[OP_LE] = WASM_I64_LE_S,
		[OP_GT] = WASM_I64_GT_S,   [OP_GE] = WASM_I64_GE_S,
	};

	step(c, codes[op]);
}

void fail_if_zero(struct coder *c, struct loc loc, struct spot divisor)
{
	if (divisor.kind == SPOT_CONSTANT && divisor.number)
		return;
	push_spot(c, divisor);
	step(c, WASM_I64_EQZ);
	fail_if(c, loc, SONDE_ERROR_DIVISION);
}

static bool is_comparison(const struct node *node)
{
	return node->kind == NODE_BINARY && node->op >= OP_EQ && node->op <= OP_GE;
}

/* Evaluates node into result, unless that is NULL, on a path that is not always taken. */
static void run_branch(struct coder *c, struct node *node, const struct spot *result)
{
	bool needs_locks = c->needs_locks;
	struct usage before = c->used;

	if (!result) {
		run_effect(c, node);
	} else if (node->type == TYPE_STRING) {
		build_string(c, node, *result);
	} else {
		begin_store(c, *result);
		push_value(c, node);
		end_store(c, *result);
	}
	c->used = before;
	c->needs_locks = needs_locks;
}

static void run_choice(struct coder *c, struct node *node, const struct spot *result)
{
	push_truth(c, node->cond);
	begin_block(c, WASM_IF);
	run_branch(c, node->then, result);
	step(c, WASM_ELSE);
	run_branch(c, node->otherwise, result);
	end_block(c);
}

static void push_logic(struct coder *c, struct node *node)
{
	struct spot result;

	push_value(c, node->left);
	result = keep_top(c);
	push_spot(c, result);
	push_number(c, 0);
	step(c, node->op == OP_OR ? WASM_I64_EQ : WASM_I64_NE);
	begin_block(c, WASM_IF);
	run_branch(c, node->right, &result);
	end_block(c);
	push_spot(c, result);
}

static void push_sides(struct coder *c, struct node *node)
{
	const struct spot *sides;

	if (node->left->type != TYPE_STRING) {
		push_value(c, node->left);
		push_value(c, node->right);
		return;
	}
	sides = spots_of(c, &(struct nodes){ node->kids, .n = 2 }, 0);
	push_spot(c, sides[0]);
	push_spot(c, sides[1]);
	call_runtime(c, "sonde_code_string_compare", "ll:i");
	step(c, WASM_I64_EXTEND_I32_S);
	push_number(c, 0);
}

static void push_match(struct coder *c, struct node *node)
{
	const struct regex *regex = node->regex;
	const char *key = node->right->text;
	struct spot subject = spot_of(c, node->left, false);
	uint64_t program = (uintptr_t)table_get(&c->object->regexes, key);

	if (!program) {
		program =
			add_data(c->object, regex->program.v, regex->program.n * sizeof(uint32_t));
		table_set(c->arena, &c->object->regexes, key, (void *)program);
	}
	push_context(c);
	push_number(c, (int64_t)program);
	push_spot(c, subject);
	push_frame(c, new_room(c, regex->scratch_size));
	call_runtime(c, "sonde_regex_match", "llll:i");
	check_error(c, node->loc);
	if (node->op != OP_MATCH)
		step(c, WASM_I32_EQZ);
}

static bool is_logic(const struct node *node)
{
	return node->kind == NODE_BINARY && (node->op == OP_AND || node->op == OP_OR);
}

static bool is_test(const struct node *node)
{
	return is_comparison(node) || is_logic(node) || node->kind == NODE_MATCH ||
	       node->kind == NODE_IN || (node->kind == NODE_UNARY && node->op == OP_NOT);
}

void push_truth(struct coder *c, struct node *node)
{
	struct usage before = c->used;

	if (is_comparison(node)) {
		push_sides(c, node);
		apply_operator(c, node->op);
	} else if (node->kind == NODE_MATCH) {
		push_match(c, node);
	} else if (node->kind == NODE_IN) {
		push_membership(c, node);
	} else if (node->kind == NODE_UNARY && node->op == OP_NOT) {
		push_truth(c, node->left);
		step(c, WASM_I32_EQZ);
	} else {
		if (is_logic(node))
			push_logic(c, node);
		else
			push_value(c, node);
		push_number(c, 0);
		step(c, WASM_I64_NE);
	}
	c->used = before;
}

static void push_arithmetic(struct coder *c, struct node *node)
{
	push_value(c, node->left);
	if (node->op == OP_DIV || node->op == OP_MOD) {
		struct spot divisor = spot_of(c, node->right, false);

		fail_if_zero(c, node->loc, divisor);
		push_spot(c, divisor);
	} else {
		push_value(c, node->right);
	}
	apply_operator(c, node->op);
}

static void push_unary(struct coder *c, struct node *node)
{
	push_value(c, node->left);
	if (node->op == OP_ADD)
		return;
	push_number(c, -1);
	step(c, node->op == OP_SUB ? WASM_I64_MUL : WASM_I64_XOR);
}

void call_primitive(struct coder *c, const struct primitive *primitive)
{
	uint32_t n_params = 1 + (primitive->result == TYPE_STRING) + primitive->n_params;

	c->emitter->uses |= primitive->flags;
	call_runtime(c, arena_printf(c->arena, "sonde_p_%s", primitive->name),
		     arena_printf(c->arena, "%.*s:%s", (int)n_params, "lllllll",
				  primitive->result == TYPE_LONG ? "l" : ""));
}

/* Leaves a number on the stack. out is for a string, and otherwise NULL. */
static void run_call(struct coder *c, struct node *call, const struct spot *out)
{
	const struct function *callee = call->kind == NODE_CALL ? call->function : NULL;
	unsigned int effects = callee ? callee->effects : 0;
	const struct spot *arguments = spots_of(c, &call->list, effects);

	if (effects & EFFECT_USES_GLOBAL)
		take_locks(c);
	push_context(c);
	if (callee)
		push_frame(c, c->used.frame);
	if (out)
		push_spot(c, *out);
	for (uint32_t i = 0; i < call->list.n; i++)
		push_spot(c, arguments[i]);
	if (callee)
		step_with(c, WASM_CALL, callee->index);
	else
		call_primitive(c, call->primitive);
	if (callee ? call_can_fail(c->emitter, callee) : call->primitive->flags & SONDE_FAILS)
		check_call(c, call);
}

static void push_extractor(struct coder *c, struct node *node)
{
	struct spot stat = evaluate_statistic(c, node->list.v[0]);

	push_context(c);
	push_spot(c, stat);
	push_number(c, (int64_t)c->object->shapes[node_var(node->list.v[0])->index]);
	push_small(c, extractor_of(node->at));
	push_number(c, node->at == AT_PERCENTILE ? percentile_rank(node->list.v[1]) : 0);
	call_runtime(c, "sonde_stat_get", "lllil:l");
	if (node->at != AT_COUNT)
		check_error(c, node->loc);
}

static void push_bucket(struct coder *c, struct node *node)
{
	struct spot index = spot_of(c, node->list.v[0], true);

	push_bucket_count(c, node->left, evaluate_statistic(c, node->left->list.v[0]), index);
	check_error(c, node->loc);
}

void push_bucket_count(struct coder *c, const struct node *histogram, struct spot stat,
		       struct spot index)
{
	push_context(c);
	push_spot(c, stat);
	push_histogram_part(c, histogram);
	push_spot(c, index);
	call_runtime(c, "sonde_hist_bucket", "llll:l");
}

void build_string(struct coder *c, struct node *node, struct spot out)
{
	struct usage before = c->used;

	if (!is_built(node)) {
		copy_string(c, out, spot_of(c, node, false), false);
	} else if (node->kind == NODE_BINARY) {
		build_string(c, node->left, out);
		copy_string(c, out, spot_of(c, node->right, false), true);
	} else if (node->kind == NODE_TERNARY) {
		run_choice(c, node, &out);
	} else if (node->kind == NODE_PRINT) {
		run_sprint(c, node, out);
	} else {
		run_call(c, node, &out);
	}
	c->used = before;
}

static void push_other(struct coder *c, struct node *node)
{
	struct spot result;

	switch (node->kind) {
	case NODE_NAME:
		push_variable(c, node->var);
		break;
	case NODE_INDEX:
		if (node_var(node))
			push_element(c, node);
		else
			push_bucket(c, node);
		break;
	case NODE_UNARY:
		push_unary(c, node);
		break;
	case NODE_BINARY:
		push_arithmetic(c, node);
		break;
	case NODE_ASSIGN:
	case NODE_STEP:
		run_assignment(c, node, true);
		break;
	case NODE_AT:
		push_extractor(c, node);
		break;
	case NODE_SEQUENCE:
		run_effect(c, node->left);
		push_value(c, node->right);
		break;
	case NODE_TERNARY:
		result = new_spot(c);
		run_choice(c, node, &result);
		push_spot(c, result);
		break;
	default:
		run_call(c, node, NULL);
	}
}

/* A string keeps the room that it has taken. */
void push_value(struct coder *c, struct node *node)
{
	struct usage before = c->used;

	if (gives_no_value(node)) {
		run_effect(c, node);
		push_number(c, node->type == TYPE_STRING ? (int64_t)add_text(c->object, "") : 0);
	} else if (node->kind == NODE_NUMBER || node->kind == NODE_STRING ||
		   (node->type == TYPE_STRING && is_built(node))) {
		push_spot(c, spot_of(c, node, false));
	} else if (is_test(node)) {
		push_truth(c, node);
		step(c, WASM_I64_EXTEND_I32_U);
	} else {
		push_other(c, node);
	}
	if (node->type != TYPE_STRING)
		c->used = before;
}

void run_effect(struct coder *c, struct node *node)
{
	struct usage before = c->used;

	if (node->kind == NODE_ASSIGN || node->kind == NODE_STEP) {
		run_assignment(c, node, false);
	} else if (node->kind == NODE_TERNARY) {
		run_choice(c, node, NULL);
	} else if (node->type == TYPE_STAT) {
		evaluate_statistic(c, node);
	} else if (!gives_no_value(node)) {
		push_value(c, node);
		step(c, WASM_DROP);
	} else if (node->kind == NODE_PRINT) {
		run_print(c, node);
	} else {
		run_call(c, node, NULL);
	}
	c->used = before;
}
