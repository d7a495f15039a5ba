// SPDX-License-Identifier: GPL-2.0
/* Reading and changing variables and elements. */
#include "translator/emit/bpf/emit.h"

static bool is_local(const struct var *var)
{
	return var->kind == VAR_LOCAL || var->kind == VAR_PARAM;
}

/* Of a global or of an @entry value. */
static void push_address(struct coder *c, const struct var *var)
{
	if (var->kind == VAR_SAVED) {
		push_field(c, entry);
		push_offset(c, c->saved[var->index]);
		return;
	}
	if (var->locking != LOCKING_NONE)
		take_locks(c);
	if (var->locking == LOCKING_SHARDS)
		push_field(c, shard);
	else
		push_field(c, globals);
	push_offset(c, c->object->offsets[var->index]);
}

void push_variable(struct coder *c, const struct var *var)
{
	if (is_local(var)) {
		push_spot(c, c->spots[var->index]);
		return;
	}
	push_address(c, var);
	if (var->is_array || var->type == TYPE_LONG)
		step(c, WASM_I64_LOAD);
}

static struct spot variable_spot(struct coder *c, const struct var *var)
{
	if (is_local(var))
		return c->spots[var->index];
	push_variable(c, var);
	return keep_top(c);
}

void store_variable(struct coder *c, const struct var *var, struct spot value)
{
	if (var->type == TYPE_STRING) {
		copy_string(c, variable_spot(c, var), value, false);
	} else if (is_local(var)) {
		begin_store(c, c->spots[var->index]);
		push_spot(c, value);
		end_store(c, c->spots[var->index]);
	} else {
		push_address(c, var);
		push_spot(c, value);
		step(c, WASM_I64_STORE);
	}
}

size_t store_values(struct coder *c, const struct spot *values, uint32_t count)
{
	size_t offset = new_room(c, count * sizeof(union sonde_value));

	for (uint32_t i = 0; i < count; i++) {
		push_frame(c, offset);
		push_spot(c, values[i]);
		step_with(c, WASM_I64_STORE, (int64_t)(i * sizeof(union sonde_value)));
	}
	return offset;
}

void push_part(struct coder *c, const struct var *var, uint32_t part)
{
	push_number(c, (int64_t)(c->object->shapes[var->index] + sizeof(struct sonde_shape) +
				 part * sizeof(struct sonde_part)));
}

void push_histogram_part(struct coder *c, const struct node *histogram)
{
	push_part(c, node_var(histogram->list.v[0]), histogram_part(histogram));
}

enum sonde_extractor extractor_of(enum at at)
{
	static const enum sonde_extractor extractors[] = {
		[AT_NONE] = SONDE_COUNT,	[AT_COUNT] = SONDE_COUNT,
		[AT_SUM] = SONDE_SUM,		[AT_MIN] = SONDE_MIN,
		[AT_MAX] = SONDE_MAX,		[AT_AVG] = SONDE_AVG,
		[AT_VARIANCE] = SONDE_VARIANCE, [AT_PERCENTILE] = SONDE_PERCENTILE,
	};

	return extractors[at];
}

/* Gives the element, or NULL unless it is to be created. */
static struct spot look_up(struct coder *c, const struct var *var, const struct spot *keys,
			   bool create)
{
	bool by_number = var->n_keys == 1 && var->keys[0] != TYPE_STRING;

	if (create)
		push_context(c);
	push_variable(c, var);
	if (by_number || (create && var->n_keys == 1))
		push_spot(c, keys[0]);
	else
		push_frame(c, store_values(c, keys, var->n_keys));
	if (create && var->n_keys == 1)
		call_runtime(c, by_number ? "sonde_code_map_get_long" : "sonde_code_map_get_string",
			     "lll:l");
	else if (create)
		call_runtime(c, "sonde_map_get", "lll:l");
	else
		call_runtime(c, by_number ? "sonde_map_find_long" : "sonde_map_find", "ll:l");
	return keep_top(c);
}

/* Replaces an element with its value, or with the address of that; and NULL with another. */
static void take_value(struct coder *c, const struct var *var, struct spot element, int64_t missing)
{
	push_spot(c, element);
	step(c, WASM_I64_EQZ);
	begin_block(c, WASM_IF);
	begin_store(c, element);
	push_number(c, missing);
	end_store(c, element);
	step(c, WASM_ELSE);
	begin_store(c, element);
	push_spot(c, element);
	push_offset(c, slot_offset(var->n_keys));
	if (var->type != TYPE_STAT)
		step(c, WASM_I64_LOAD);
	end_store(c, element);
	end_block(c);
}

void push_element(struct coder *c, struct node *node)
{
	const struct var *var = node_var(node);
	struct usage before = c->used;
	struct spot element = look_up(c, var, spots_of(c, &node->list, 0), false);

	take_value(c, var, element,
		   var->type == TYPE_STRING ? (int64_t)add_text(c->object, "") : 0);
	push_spot(c, element);
	c->used = before;
}

struct spot find_statistic(struct coder *c, const struct var *var, const struct spot *keys)
{
	struct spot element;

	if (!var->is_array)
		return variable_spot(c, var);
	element = look_up(c, var, keys, false);
	take_value(c, var, element, 0);
	return element;
}

struct spot evaluate_statistic(struct coder *c, struct node *place)
{
	return find_statistic(c, node_var(place), spots_of(c, &place->list, 0));
}

struct slice store_slice(struct coder *c, const struct nodes *keys)
{
	struct spot *values = arena_array(c->arena, struct spot, keys->n);
	uint32_t given = 0;

	vec_each(key, keys) {
		values[key_index] =
			key->kind == NODE_ANY ? constant_spot(0) : spot_of(c, key, true);
		given |= (uint32_t)(key->kind != NODE_ANY) << key_index;
	}
	return (struct slice){ store_values(c, values, keys->n), given };
}

void push_slice(struct coder *c, struct slice slice)
{
	push_frame(c, slice.keys);
	push_small(c, slice.given);
}

static void push_map_and_slice(struct coder *c, const struct var *var, const struct nodes *keys)
{
	struct slice slice = store_slice(c, keys);

	push_context(c);
	push_variable(c, var);
	push_slice(c, slice);
}

void push_membership(struct coder *c, struct node *in)
{
	if (is_slice(&in->list)) {
		push_map_and_slice(c, in->left->var, &in->list);
		call_runtime(c, "sonde_map_has_slice", "llli:i");
		return;
	}
	push_spot(c, look_up(c, in->left->var, spots_of(c, &in->list, 0), false));
	push_number(c, 0);
	step(c, WASM_I64_NE);
}

void run_delete(struct coder *c, struct node *place)
{
	const struct var *var = node_var(place);
	size_t keys;

	if (place->kind == NODE_INDEX && is_slice(&place->list)) {
		push_map_and_slice(c, var, &place->list);
		call_runtime(c, "sonde_map_delete_slice", "llli:");
	} else if (place->kind == NODE_INDEX) {
		keys = store_values(c, spots_of(c, &place->list, 0), place->list.n);
		push_context(c);
		push_variable(c, var);
		push_frame(c, keys);
		call_runtime(c, "sonde_map_delete", "lll:");
	} else if (var->is_array) {
		push_context(c);
		push_variable(c, var);
		call_runtime(c, "sonde_map_clear", "ll:");
	} else if (var->type == TYPE_STAT) {
		push_context(c);
		push_variable(c, var);
		push_number(c, (int64_t)c->object->shapes[var->index]);
		call_runtime(c, "sonde_stat_clear", "lll:");
	} else {
		store_variable(c, var,
			       constant_spot(var->type == TYPE_STRING ?
						     (int64_t)add_text(c->object, "") :
						     0));
	}
}

static void push_words(struct coder *c, struct spot stat, const struct sonde_part *part)
{
	push_spot(c, stat);
	push_offset(c, offsetof(struct sonde_stat, words) + part->first * sizeof(u64));
}

static void add_sample(struct coder *c, const struct node *node, struct spot stat,
		       struct spot value)
{
	const struct var *var = node_var(node->left);

	/* First, so that a sample is either counted in full or not at all. */
	vec_each_ref(part, &var->parts) {
		if (part->kind != SONDE_PART_PERCENTILES)
			continue;
		push_context(c);
		push_words(c, stat, part);
		push_spot(c, value);
		call_runtime(c, "sonde_percentiles_add", "lll:");
		check_error(c, node->loc);
	}
	push_spot(c, stat);
	push_spot(c, value);
	call_runtime(c, "sonde_code_stat_add", "ll:");
	vec_each(part, &var->parts) {
		if (part.kind == SONDE_PART_PERCENTILES)
			continue;
		push_words(c, stat, &part);
		if (part.kind == SONDE_PART_HIST_LINEAR)
			push_part(c, var, part_index);
		push_spot(c, value);
		if (part.kind == SONDE_PART_HIST_LINEAR)
			call_runtime(c, "sonde_hist_linear_add", "lll:");
		else if (part.kind == SONDE_PART_HIST_LOG)
			call_runtime(c, "sonde_code_hist_log_add", "ll:");
		else
			call_runtime(c, "sonde_variance_add", "ll:");
	}
}

/* These return the assignment's value. */
static struct spot assign_string(struct coder *c, const struct node *node, struct spot element,
				 struct spot value)
{
	const struct var *var = node_var(node->left);
	struct spot place = var->is_array ? value : variable_spot(c, var);

	if (!var->is_array) {
		copy_string(c, place, value, node->op == OP_CONCAT);
		return place;
	}
	if (node->op == OP_CONCAT) {
		place = new_string_spot(c);
		push_spot(c, element);
		step_with(c, WASM_I64_LOAD, (int64_t)slot_offset(var->n_keys));
		copy_string(c, place, keep_top(c), false);
		copy_string(c, place, value, true);
	}
	push_context(c);
	push_variable(c, var);
	push_spot(c, element);
	push_spot(c, place);
	call_runtime(c, "sonde_map_set_string", "llll:");
	check_error(c, node->loc);
	return place;
}

static struct spot assign_number(struct coder *c, const struct node *node, struct spot element,
				 struct spot value)
{
	const struct var *var = node_var(node->left);
	int64_t offset = var->is_array ? (int64_t)slot_offset(var->n_keys) : 0;
	struct spot old = value;

	if (!var->is_array && !is_local(var)) {
		push_address(c, var);
		element = keep_top(c);
	}
	if (node->op != OP_NONE) {
		push_spot(c, is_local(var) ? c->spots[var->index] : element);
		if (!is_local(var))
			step_with(c, WASM_I64_LOAD, offset);
		old = keep_top(c);
		push_spot(c, old);
		push_spot(c, value);
		apply_operator(c, node->op);
		value = keep_top(c);
	}
	if (is_local(var)) {
		store_variable(c, var, value);
	} else {
		push_spot(c, element);
		push_spot(c, value);
		step_with(c, WASM_I64_STORE, offset);
	}
	return node->postfix ? old : value;
}

static bool find_variable(struct node *node, void *context)
{
	const struct var **wanted = context;

	if (node->kind == NODE_NAME && node->var == *wanted)
		*wanted = NULL;
	return *wanted;
}

/* Whether a local's new string can be built right there: nothing will see it half made. */
static bool can_build_in_place(const struct coder *c, struct node *node)
{
	const struct var *var = node_var(node->left);

	if (var->type != TYPE_STRING || !is_local(var) || node->op != OP_NONE ||
	    c->on_error != c->out)
		return false;
	node_walk(node->right, find_variable, &var);
	return var;
}

static void assign(struct coder *c, struct node *node, bool used)
{
	const struct var *var = node_var(node->left);
	/* Making room in an array that wraps can drop the element that a string lies in. */
	bool evicts = var->is_array && var->decl->wraps;
	const struct spot *keys =
		spots_of(c, &node->left->list, evicts ? EFFECT_SETS : node_effects(node->right));
	struct spot value = constant_spot(1), element = {};

	if (node->right)
		value = spot_of(c, node->right, evicts || (used && var->is_array));
	if (node->op == OP_DIV || node->op == OP_MOD)
		fail_if_zero(c, node->loc, value);
	if (var->is_array) {
		element = look_up(c, var, keys, true);
		check_error(c, node->left->loc);
	}

	if (node->op == OP_SAMPLE && var->is_array) {
		push_spot(c, element);
		push_offset(c, slot_offset(var->n_keys));
		add_sample(c, node, keep_top(c), value);
	} else if (node->op == OP_SAMPLE) {
		add_sample(c, node, variable_spot(c, var), value);
	} else if (var->type == TYPE_STRING) {
		value = assign_string(c, node, element, value);
	} else {
		value = assign_number(c, node, element, value);
	}
	if (used)
		push_spot(c, value);
}

void run_assignment(struct coder *c, struct node *node, bool used)
{
	if (!used && can_build_in_place(c, node))
		build_string(c, node->right, c->spots[node_var(node->left)->index]);
	else
		assign(c, node, used);
}
