// SPDX-License-Identifier: GPL-2.0
/* Statements. They count against MAXACTION just as they do in translator/emit/c/stmt.c. */
#include "translator/emit/bpf/emit.h"

static void charge(struct coder *c, uint32_t count)
{
	push_context(c);
	push_field(c, actions);
	push_number(c, count);
	step(c, WASM_I64_SUB);
	step_with(c, WASM_I64_STORE, offsetof(struct sonde_ctx, actions));
}

/* A statement on a path that is not always taken. */
static void run_path(struct coder *c, struct node *node)
{
	bool needs_locks = c->needs_locks;

	if (c->counts_actions && count_statements(node))
		charge(c, count_statements(node));
	run_statement(c, node);
	c->needs_locks = needs_locks;
}

void run_repeatable(struct coder *c, struct loc loc, struct node *body)
{
	bool counted = c->counts_actions;

	c->counts_actions = true;
	charge(c, count_statements(body) ?: 1);
	push_field(c, actions);
	push_number(c, 0);
	step(c, WASM_I64_LT_S);
	fail_if(c, loc, SONDE_ERROR_ACTIONS);
	run_statement(c, body);
	c->counts_actions = counted;
}

static void run_if(struct coder *c, struct node *node)
{
	push_truth(c, node->cond);
	begin_block(c, WASM_IF);
	run_path(c, node->then);
	if (node->otherwise) {
		step(c, WASM_ELSE);
		run_path(c, node->otherwise);
	}
	end_block(c);
}

/* A loop is: begin_loop(), its test, run_body(), its step, and end_loop(). */
struct loop {
	uint32_t end, head;
};

static struct loop begin_loop(struct coder *c)
{
	uint32_t end = begin_block(c, WASM_BLOCK);

	c->may_have_locks = true;
	return (struct loop){ end, begin_block(c, WASM_LOOP) };
}

static void run_body(struct coder *c, struct loop loop, struct node *node)
{
	uint32_t on_break = c->on_break, on_continue = c->on_continue;
	bool needs_locks = c->needs_locks;

	c->on_break = loop.end;
	c->on_continue = begin_block(c, WASM_BLOCK);
	run_repeatable(c, node->loc, node->body);
	end_block(c);
	c->on_break = on_break;
	c->on_continue = on_continue;
	c->needs_locks = needs_locks;
}

static void end_loop(struct coder *c, struct loop loop)
{
	jump(c, loop.head);
	end_block(c);
	end_block(c);
}

static void run_for(struct coder *c, struct node *node)
{
	struct loop loop;
	bool needs_locks;

	if (node->init)
		run_effect(c, node->init);
	loop = begin_loop(c);
	if (node->test) {
		push_truth(c, node->test);
		step(c, WASM_I32_EQZ);
		jump_if(c, loop.end);
	}
	needs_locks = c->needs_locks;
	run_body(c, loop, node);
	if (node->step)
		run_effect(c, node->step);
	c->needs_locks = needs_locks;
	end_loop(c, loop);
}

static void add_to_spot(struct coder *c, struct spot spot, int64_t number)
{
	begin_store(c, spot);
	push_spot(c, spot);
	push_number(c, number);
	step(c, WASM_I64_ADD);
	end_store(c, spot);
}

static struct spot evaluate_limit(struct coder *c, struct node *node)
{
	if (!node->limit)
		return constant_spot(0);
	push_value(c, node->limit);
	return keep_top(c);
}

static void count_down(struct coder *c, struct loop loop, struct spot left)
{
	if (left.kind == SPOT_CONSTANT)
		return;
	push_spot(c, left);
	push_number(c, 0);
	step(c, WASM_I64_LE_S);
	jump_if(c, loop.end);
	add_to_spot(c, left, -1);
}

static void run_foreach_bucket(struct coder *c, struct node *node)
{
	struct node *place = node->array->list.v[0];
	const struct var *var = node_var(place);
	struct spot left = evaluate_limit(c, node), bucket, count;
	const struct spot *keys = spots_of(c, &place->list, EFFECT_SETS);
	struct loop loop;

	push_number(c, 0);
	bucket = keep_top(c);
	loop = begin_loop(c);
	push_spot(c, bucket);
	push_number(c, var->parts.v[histogram_part(node->array)].n_words);
	step(c, WASM_I64_GE_S);
	jump_if(c, loop.end);
	count_down(c, loop, left);
	/* Looked up anew each time, since the body may delete it. */
	push_bucket_count(c, node->array, find_statistic(c, var, keys), bucket);
	count = keep_top(c);
	check_error(c, node->array->loc);
	store_variable(c, node->list.v[0]->var, bucket);
	if (node->value)
		store_variable(c, node->value->var, count);
	run_body(c, loop, node);
	add_to_spot(c, bucket, 1);
	end_loop(c, loop);
}

static void sort_map(struct coder *c, const struct var *var, const struct sort *sort)
{
	struct sonde_order order;

	memset(&order, 0, sizeof(order));
	order.slot = sort->key == SORT_BY_VALUE ? var->n_keys : (uint32_t)sort->key;
	order.descending = sort->descending;
	order.by = extractor_of(sort->by);
	order.rank = sort->rank ? percentile_rank(sort->rank) : 0;
	push_context(c);
	push_variable(c, var);
	push_number(c, (int64_t)add_data(c->object, &order, sizeof(order)));
	call_runtime(c, "sonde_map_sort", "lll:");
}

static void store_slot(struct coder *c, const struct node *name, struct spot element, uint32_t slot)
{
	struct usage before = c->used;

	push_spot(c, element);
	step_with(c, WASM_I64_LOAD, (int64_t)slot_offset(slot));
	store_variable(c, name->var, keep_top(c));
	c->used = before;
}

static void run_foreach_element(struct coder *c, struct node *node)
{
	const struct var *var = node_var(node->array);
	bool is_sliced = node->array->list.n;
	struct slice slice = store_slice(c, &node->array->list);
	struct spot left = evaluate_limit(c, node), element;
	struct loop loop;
	uint32_t next;

	if (node->sort)
		sort_map(c, var, node->sort);
	if (is_sliced) {
		push_context(c);
		push_variable(c, var);
		call_runtime(c, "sonde_map_charge_walk", "ll:");
	}
	push_variable(c, var);
	call_runtime(c, "sonde_map_first", "l:l");
	element = keep_top(c);

	loop = begin_loop(c);
	push_spot(c, element);
	step(c, WASM_I64_EQZ);
	jump_if(c, loop.end);
	next = begin_block(c, WASM_BLOCK);
	if (is_sliced) {
		push_variable(c, var);
		push_spot(c, element);
		push_slice(c, slice);
		call_runtime(c, "sonde_map_in_slice", "llli:i");
		step(c, WASM_I32_EQZ);
		jump_if(c, next);
	}
	count_down(c, loop, left);
	vec_each(key, &node->list)
		store_slot(c, key, element, key_index);
	if (node->value)
		store_slot(c, node->value, element, var->n_keys);
	run_body(c, loop, node);
	end_block(c);
	begin_store(c, element);
	push_spot(c, element);
	step_with(c, WASM_I64_LOAD, offsetof(struct sonde_element, next));
	end_store(c, element);
	end_loop(c, loop);
}

static void run_try(struct coder *c, struct node *node)
{
	struct spot message = node->message ? new_string_spot(c) : constant_spot(0);
	uint32_t outer = c->on_error, tried = begin_block(c, WASM_BLOCK);
	bool needs_locks = c->needs_locks;

	c->on_error = begin_block(c, WASM_BLOCK);
	run_path(c, node->attempt);
	jump(c, tried);
	end_block(c);
	c->on_error = outer;

	push_context(c);
	push_spot(c, message);
	call_runtime(c, "sonde_catch", "ll:i");
	step(c, WASM_I32_EQZ);
	jump_if(c, outer);
	if (node->message)
		store_variable(c, node->message->var, message);
	run_path(c, node->handler);
	end_block(c);
	c->needs_locks = needs_locks;
}

void clear_string(struct coder *c, struct spot buffer)
{
	push_spot(c, buffer);
	push_number(c, 0);
	step(c, WASM_I64_STORE8);
}

static void run_return(struct coder *c, struct node *value)
{
	bool is_string = c->function->result == TYPE_STRING;

	if (value && is_string) {
		build_string(c, value, c->result);
	} else if (value) {
		push_value(c, value);
		end_store(c, c->result);
	} else if (is_string) {
		clear_string(c, c->result);
	}
	jump(c, c->out);
}

void run_statement(struct coder *c, struct node *node)
{
	struct usage before = c->used;

	switch (node->kind) {
	case NODE_BLOCK:
		vec_each(statement, &node->list)
			run_statement(c, statement);
		break;
	case NODE_IF:
		run_if(c, node);
		break;
	case NODE_FOR:
		run_for(c, node);
		break;
	case NODE_FOREACH:
		take_locks(c);
		if (node_is_histogram(node->array))
			run_foreach_bucket(c, node);
		else
			run_foreach_element(c, node);
		break;
	case NODE_BREAK:
		jump(c, c->on_break);
		break;
	case NODE_CONTINUE:
		jump(c, c->on_continue);
		break;
	case NODE_NEXT:
		if (c->function->decl) {
			push_small(c, true);
			fail_if(c, node->loc, SONDE_ERROR_NO_OVERLOAD);
		} else {
			jump(c, c->out);
		}
		break;
	case NODE_RETURN:
		run_return(c, node->left);
		break;
	case NODE_DELETE:
		run_delete(c, node->left);
		break;
	case NODE_TRY:
		run_try(c, node);
		break;
	default:
		run_effect(c, node->left);
	}
	c->used = before;
}
