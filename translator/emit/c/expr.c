// SPDX-License-Identifier: GPL-2.0
/* Expressions. Whatever has an effect or can fail becomes a C statement, from left to right. */
#include "runtime/abi/primitives.h"
#include "translator/emit/c/emit.h"
#include "translator/regex.h"

/* A longer C expression is computed into a variable, so that no text is copied again and again. */
#define MAX_CODE_LEN 120

static struct operand stable(const char *text)
{
	return (struct operand){ text, true };
}

static struct operand computed(struct writer *w, const char *text)
{
	const char *number = new_number(w);

	put(w, "%s = %s;", number, text);
	return stable(number);
}

struct operand pin(struct writer *w, struct operand operand, enum type type)
{
	const char *copy;

	if (operand.stable)
		return operand;
	if (type != TYPE_STRING)
		return computed(w, operand.code);
	copy = new_string(w);
	put(w, "sonde_string_copy(c, %s, %s);", copy, operand.code);
	return stable(copy);
}

struct operand *emit_operands(struct writer *w, struct node **nodes, uint32_t count,
			      unsigned int after)
{
	struct operand *operands = arena_array(w->arena, struct operand, count);
	uint32_t at_risk = count_at_risk(nodes, count, after);

	for (uint32_t i = 0; i < count; i++) {
		operands[i] = emit_value(w, nodes[i]);
		if (i < at_risk)
			operands[i] = pin(w, operands[i], nodes[i]->type);
	}
	return operands;
}

const char *emit_arithmetic(struct writer *w, struct loc loc, enum op op, const char *left,
			    struct operand right)
{
	static const char *const functions[OP_SAMPLE] = {
		[OP_ADD] = "add", [OP_SUB] = "sub", [OP_MUL] = "mul", [OP_DIV] = "div",
		[OP_MOD] = "mod", [OP_SHL] = "shl", [OP_SHR] = "shr", [OP_USHR] = "ushr",
	};

	/* Only a literal starts with a digit. */
	if ((op == OP_DIV || op == OP_MOD) && !strchr("123456789", right.code[0]))
		put_fail_if(w, loc, code(w, "!%s", right.code), "DIVISION");
	if (functions[op])
		return code(w, "sonde_%s(%s, %s)", functions[op], left, right.code);
	return code(w, "(%s %s %s)", left, op_spelling(op), right.code);
}

/* Evaluates node into result, on a path that is not always taken. */
static void emit_branch(struct writer *w, struct node *node, const char *result)
{
	bool needs_locks = w->needs_locks;
	struct room before = w->used;

	if (!result)
		emit_effect(w, node);
	else if (node->type == TYPE_STRING)
		emit_string_into(w, node, result);
	else
		put(w, "%s = %s;", result, emit_value(w, node).code);
	w->used = before;
	w->needs_locks = needs_locks;
}

static struct operand emit_logic(struct writer *w, struct node *node)
{
	const char *result = new_number(w);

	put(w, "%s = %s;", result, emit_value(w, node->left).code);
	put_open(w, "if (%s%s)", node->op == OP_OR ? "!" : "", result);
	emit_branch(w, node->right, result);
	put_close(w);
	return stable(code(w, "(s64)!!%s", result));
}

/* result is NULL where the value is not used. */
static void emit_choice(struct writer *w, struct node *node, const char *result)
{
	put_open(w, "if (%s)", emit_value(w, node->cond).code);
	emit_branch(w, node->then, result);
	put_else(w);
	emit_branch(w, node->otherwise, result);
	put_close(w);
}

static struct operand emit_binary(struct writer *w, struct node *node)
{
	struct room before = w->used;
	struct operand *sides, result;

	if (node->op == OP_AND || node->op == OP_OR)
		return emit_logic(w, node);
	sides = emit_operands(w, node->kids, 2, 0);
	if (node->left->type == TYPE_STRING) {
		result = computed(w, code(w, "sonde_string_compare(%s, %s) %s 0", sides[0].code,
					  sides[1].code, op_spelling(node->op)));
		w->used.strings = before.strings;
		return result;
	}
	result.code = emit_arithmetic(w, node->loc, node->op, sides[0].code, sides[1]);
	result.stable = sides[0].stable && sides[1].stable;
	if (strlen(result.code) <= MAX_CODE_LEN)
		return result;
	w->used = before;
	return computed(w, result.code);
}

static struct operand emit_unary(struct writer *w, struct node *node)
{
	struct operand operand = emit_value(w, node->left);

	if (node->op == OP_SUB)
		operand.code = code(w, "sonde_sub(0, %s)", operand.code);
	else
		operand.code = code(w, "(s64)%s%s", op_spelling(node->op), operand.code);
	return strlen(operand.code) <= MAX_CODE_LEN ? operand : computed(w, operand.code);
}

static const char *join_operands(struct writer *w, const struct operand *operands, uint32_t count)
{
	STRBUF(text);

	for (uint32_t i = 0; i < count; i++)
		strbuf_addf(&text, ", %s", operands[i].code);
	return strbuf_copy(&text, w->arena);
}

/* result is a string's buffer, a number's variable, or NULL for what gives no value. */
static void emit_call(struct writer *w, struct node *call, const char *result)
{
	struct function *callee = call->kind == NODE_CALL ? call->function : NULL;
	unsigned int effects = callee ? callee->effects : 0;
	struct room before = w->used;
	const char *args, *start;
	bool can_fail;

	args = join_operands(w, emit_operands(w, call->list.v, call->list.n, effects),
			     call->list.n);
	if (effects & EFFECT_USES_GLOBAL)
		put_lock(w);
	if (callee) {
		start = code(w, "%s(c, f + 1", c_name(w->arena, 'f', callee->index, call->text));
		can_fail = call_can_fail(w->emitter, callee);
	} else {
		start = code(w, "sonde_p_%s(c", call->primitive->name);
		can_fail = call->primitive->flags & SONDE_FAILS;
		w->emitter->uses |= call->primitive->flags;
	}
	if (!result)
		put(w, "%s%s);", start, args);
	else if (call->type == TYPE_STRING)
		put(w, "%s, %s%s);", start, result, args);
	else
		put(w, "%s = %s%s);", result, start, args);
	if (can_fail)
		put_call_check(w, call);
	w->used = before;
}

static struct operand emit_match(struct writer *w, struct node *node)
{
	const char *subject = emit_value(w, node->left).code;
	uint32_t scratch = new_values(w, ROUND_UP(node->regex->scratch_size, 8) / 8);
	struct operand result;
	uint32_t number = 0;

	while (w->emitter->program->regexes.entries.v[number].value != node->regex)
		number++;
	w->used.values = scratch;
	result = computed(w, code(w, "%ssonde_regex_match(c, regex%u, %s, &f->v[%u])",
				  node->op == OP_MATCH ? "" : "!", number, subject, scratch));
	put_check(w, node->loc);
	return result;
}

static struct operand emit_extractor(struct writer *w, struct node *node)
{
	const char *stat = emit_statistic(w, node->list.v[0]);
	int64_t rank = node->at == AT_PERCENTILE ? percentile_rank(node->list.v[1]) : 0;
	struct operand result;

	result = computed(w, code(w, "sonde_stat_get(c, %s, %s, %s, %s)", stat,
				  shape_of(w, node_var(node->list.v[0])), extractor_name(node->at),
				  c_number(w->arena, rank)));
	if (node->at != AT_COUNT)
		put_check(w, node->loc);
	return result;
}

static struct operand emit_bucket(struct writer *w, struct node *node)
{
	struct operand index = pin(w, emit_value(w, node->list.v[0]), TYPE_LONG), count;
	const char *stat = emit_statistic(w, node->left->list.v[0]);

	count = computed(w, code(w, "sonde_hist_bucket(c, %s, %s, %s)", stat,
				 part_of(w, node->left), index.code));
	put_check(w, node->loc);
	return count;
}

void emit_string_into(struct writer *w, struct node *node, const char *out)
{
	struct room before = w->used;

	if (!is_built(node)) {
		put(w, "sonde_string_copy(c, %s, %s);", out, emit_value(w, node).code);
	} else if (node->kind == NODE_BINARY) {
		emit_string_into(w, node->left, out);
		put(w, "sonde_string_append(c, %s, %s);", out, emit_value(w, node->right).code);
	} else if (node->kind == NODE_TERNARY) {
		emit_choice(w, node, out);
	} else if (node->kind == NODE_PRINT) {
		emit_print(w, node, out);
	} else {
		emit_call(w, node, out);
	}
	w->used = before;
}

static struct operand emit_literal(struct writer *w, const struct node *node)
{
	struct operand literal = { .code = c_string(w->arena, node->text) };

	literal.stable = (int64_t)strlen(node->text) <
			 program_limit(w->emitter->program, SONDE_MAXSTRINGLEN);
	/* Copying one that is too long cuts it, and counts that. */
	return pin(w, literal, TYPE_STRING);
}

struct operand emit_value(struct writer *w, struct node *node)
{
	const char *result;

	if (gives_no_value(node)) {
		emit_effect(w, node);
		return stable(node->type == TYPE_STRING ? "\"\"" : "0LL");
	}
	if (node->type == TYPE_STRING && is_built(node)) {
		result = new_string(w);
		emit_string_into(w, node, result);
		return stable(result);
	}
	switch (node->kind) {
	case NODE_NUMBER:
		return stable(c_number(w->arena, node->number));
	case NODE_STRING:
		return emit_literal(w, node);
	case NODE_NAME:
		return (struct operand){ emit_variable(w, node->var), false };
	case NODE_INDEX:
		return node_var(node) ? emit_element(w, node) : emit_bucket(w, node);
	case NODE_IN:
		return emit_membership(w, node);
	case NODE_UNARY:
		return emit_unary(w, node);
	case NODE_BINARY:
		return emit_binary(w, node);
	case NODE_MATCH:
		return emit_match(w, node);
	case NODE_ASSIGN:
	case NODE_STEP:
		return emit_assignment(w, node, true);
	case NODE_AT:
		return emit_extractor(w, node);
	case NODE_SEQUENCE:
		emit_effect(w, node->left);
		return emit_value(w, node->right);
	case NODE_EMBEDDED:
		return emit_embedded(w, node);
	case NODE_TERNARY:
		result = new_number(w);
		emit_choice(w, node, result);
		return stable(result);
	default:
		result = new_number(w);
		emit_call(w, node, result);
		return stable(result);
	}
}

void emit_effect(struct writer *w, struct node *node)
{
	struct room before = w->used;

	if (node->kind == NODE_ASSIGN || node->kind == NODE_STEP)
		emit_assignment(w, node, false);
	else if (node->kind == NODE_TERNARY)
		emit_choice(w, node, NULL);
	else if (node->type == TYPE_STAT)
		emit_statistic(w, node);
	else if (!gives_no_value(node))
		emit_value(w, node);
	else if (node->kind == NODE_PRINT)
		emit_print(w, node, NULL);
	else
		emit_call(w, node, NULL);
	w->used = before;
}
