// SPDX-License-Identifier: GPL-2.0
/*
 * Statements. Only a loop or a call can make a handler run long, so statements count against
 * MAXACTION inside those alone, and the count is tested where a loop repeats or a function starts.
 */
#include "translator/emit/c/emit.h"

/* A statement on a path that is not always taken. */
static void emit_path(struct writer *w, struct node *node)
{
	bool needs_locks = w->needs_locks;
	uint32_t count = count_statements(node);

	if (w->counts_actions && count)
		put(w, "c->actions -= %u;", count);
	emit_statement(w, node);
	w->needs_locks = needs_locks;
}

void emit_repeatable(struct writer *w, struct loc loc, struct node *body)
{
	bool counted = w->counts_actions;

	w->counts_actions = true;
	put_fail_if(w, loc, code(w, "(c->actions -= %u) < 0", count_statements(body) ?: 1),
		    "ACTIONS");
	emit_statement(w, body);
	w->counts_actions = counted;
}

static void emit_if(struct writer *w, struct node *node)
{
	struct room before = w->used;

	put_open(w, "if (%s)", emit_value(w, node->cond).code);
	w->used = before;
	emit_path(w, node->then);
	if (node->otherwise) {
		put_else(w);
		emit_path(w, node->otherwise);
	}
	put_close(w);
}

/* Every script loop is one C loop, so `break` is C's. */
static void emit_loop_body(struct writer *w, struct node *node)
{
	bool needs_locks = w->needs_locks;
	uint32_t outer = w->loop;

	w->loop = ++w->n_labels;
	emit_repeatable(w, node->loc, node->body);
	put_label(w, "again", w->loop);
	w->loop = outer;
	w->needs_locks = needs_locks;
}

static void emit_for(struct writer *w, struct node *node)
{
	struct room before = w->used;
	bool needs_locks;

	if (node->init)
		emit_effect(w, node->init);
	put_open(w, "for (;;)");
	if (node->test)
		put(w, "if (!%s) break;", emit_value(w, node->test).code);
	w->used = before;
	needs_locks = w->needs_locks;
	emit_loop_body(w, node);
	if (node->step)
		emit_effect(w, node->step);
	w->needs_locks = needs_locks;
	put_close(w);
}

static const char *emit_limit(struct writer *w, struct node *loop)
{
	const char *left = loop->limit ? new_number(w) : NULL;

	if (left)
		put(w, "%s = %s;", left, emit_value(w, loop->limit).code);
	return left;
}

static void emit_foreach_bucket(struct writer *w, struct node *loop)
{
	struct node *place = loop->array->list.v[0];
	const char *left = emit_limit(w, loop), *part = part_of(w, loop->array);
	const char *bucket = new_number(w), *count = new_number(w);
	struct operand *keys = emit_operands(w, place->list.v, place->list.n, EFFECT_SETS);

	put_open(w, "for (%s = 0; %s < (%s)->n_words; %s++)", bucket, bucket, part, bucket);
	if (left)
		put(w, "if (%s-- <= 0) break;", left);
	/* Looked up anew each time, since the body may delete it. */
	put(w, "%s = sonde_hist_bucket(c, %s, %s, %s);", count,
	    emit_statistic_at(w, node_var(place), keys), part, bucket);
	put_check(w, loop->array->loc);
	emit_store(w, loop->list.v[0]->var, bucket);
	if (loop->value)
		emit_store(w, loop->value->var, count);
	emit_loop_body(w, loop);
	put_close(w);
}

static void emit_sort(struct writer *w, const struct var *var, const struct sort *sort)
{
	put(w, "sonde_map_sort(c, %s, &(struct sonde_order){ %u, %d, %s, %s });",
	    emit_variable(w, var), sort->key == SORT_BY_VALUE ? var->n_keys : (uint32_t)sort->key,
	    sort->descending, extractor_name(sort->by),
	    c_number(w->arena, sort->rank ? percentile_rank(sort->rank) : 0));
}

static void emit_slot_store(struct writer *w, const struct node *name, uint32_t cursor,
			    uint32_t slot)
{
	emit_store(
		w, name->var,
		code(w, "e%u->slots[%u].%c", cursor, slot, name->type == TYPE_STRING ? 's' : 'l'));
}

static void emit_foreach_element(struct writer *w, struct node *loop)
{
	const char *slice = loop->array->list.n ? emit_slice(w, &loop->array->list) : NULL;
	const struct var *var = node_var(loop->array);
	const char *left = emit_limit(w, loop), *map = emit_variable(w, var);
	uint32_t cursor = w->n_cursors++;

	w->most_cursors = MAX(w->most_cursors, w->n_cursors);
	if (loop->sort)
		emit_sort(w, var, loop->sort);
	if (slice)
		put(w, "sonde_map_charge_walk(c, %s);", map);
	put_open(w, "for (e%u = sonde_map_first(%s); e%u; e%u = e%u->next)", cursor, map, cursor,
		 cursor, cursor);
	if (slice)
		put(w, "if (!sonde_map_in_slice(%s, e%u, %s)) continue;", map, cursor, slice);
	if (left)
		put(w, "if (%s-- <= 0) break;", left);
	vec_each(key, &loop->list)
		emit_slot_store(w, key, cursor, key_index);
	if (loop->value)
		emit_slot_store(w, loop->value, cursor, var->n_keys);
	emit_loop_body(w, loop);
	put_close(w);
	w->n_cursors--;
}

static void emit_foreach(struct writer *w, struct node *loop)
{
	put_lock(w);
	if (node_is_histogram(loop->array))
		emit_foreach_bucket(w, loop);
	else
		emit_foreach_element(w, loop);
}

static void emit_try(struct writer *w, struct node *node)
{
	const char *outer = w->on_error, *message = node->message ? new_string(w) : "0";
	bool needs_locks = w->needs_locks;
	uint32_t id = ++w->n_labels;

	w->on_error = code(w, "catch%u", id);
	emit_path(w, node->attempt);
	w->on_error = outer;
	put(w, "goto tried%u;", id);
	put_label(w, "catch", id);
	put(w, "if (!sonde_catch(c, %s)) goto %s;", message, outer);
	if (node->message)
		emit_store(w, node->message->var, message);
	emit_path(w, node->handler);
	put_label(w, "tried", id);
	w->needs_locks = needs_locks;
}

static void emit_return(struct writer *w, struct node *value)
{
	bool string = w->function->result == TYPE_STRING;

	if (value && string)
		emit_string_into(w, value, "result");
	else if (value)
		put(w, "result = %s;", emit_value(w, value).code);
	else if (string)
		put(w, "result[0] = 0;");
	put(w, "goto out;");
}

void emit_statement(struct writer *w, struct node *node)
{
	struct room before = w->used;

	switch (node->kind) {
	case NODE_BLOCK:
		vec_each(statement, &node->list)
			emit_statement(w, statement);
		break;
	case NODE_IF:
		emit_if(w, node);
		break;
	case NODE_FOR:
		emit_for(w, node);
		break;
	case NODE_FOREACH:
		emit_foreach(w, node);
		break;
	case NODE_BREAK:
		put(w, "break;");
		break;
	case NODE_CONTINUE:
		put(w, "goto again%u;", w->loop);
		break;
	case NODE_NEXT:
		if (w->function->decl)
			put_fail_if(w, node->loc, "1", "NO_OVERLOAD");
		else
			put(w, "goto out;");
		break;
	case NODE_RETURN:
		emit_return(w, node->left);
		break;
	case NODE_DELETE:
		emit_delete(w, node->left);
		break;
	case NODE_TRY:
		emit_try(w, node);
		break;
	default:
		emit_effect(w, node->left);
	}
	w->used = before;
}
