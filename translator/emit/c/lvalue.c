// SPDX-License-Identifier: GPL-2.0
/* Reading and changing variables and elements. The C variable e is the element last looked up. */
#include "translator/emit/c/emit.h"

const char *emit_variable(struct writer *w, const struct var *var)
{
	if (var->kind == VAR_SAVED)
		return code(w, "SAVED->v%u", var->index);
	if (var->kind != VAR_GLOBAL)
		return w->names[var->index];
	if (var->locking != LOCKING_NONE)
		put_lock(w);
	return code(w, "%s->%s", var->locking == LOCKING_SHARDS ? "SHARD" : "GLOBALS",
		    c_name(w->arena, 'g', var->index, var->name));
}

void emit_store(struct writer *w, const struct var *var, const char *value)
{
	const char *place = emit_variable(w, var);

	if (var->type == TYPE_STRING)
		put(w, "sonde_string_copy(c, %s, %s);", place, value);
	else
		put(w, "%s = %s;", place, value);
}

const char *shape_of(struct writer *w, const struct var *var)
{
	return code(w, "&shape%u", var->index);
}

const char *part_of(struct writer *w, const struct node *histogram)
{
	return code(w, "&parts%u[%u]", node_var(histogram->list.v[0])->index,
		    histogram_part(histogram));
}

const char *extractor_name(enum at at)
{
	static const char *const names[] = {
		[AT_NONE] = "SONDE_COUNT",	  [AT_COUNT] = "SONDE_COUNT",
		[AT_SUM] = "SONDE_SUM",		  [AT_MIN] = "SONDE_MIN",
		[AT_MAX] = "SONDE_MAX",		  [AT_AVG] = "SONDE_AVG",
		[AT_VARIANCE] = "SONDE_VARIANCE", [AT_PERCENTILE] = "SONDE_PERCENTILE",
	};

	return names[at];
}

static struct operand *emit_keys(struct writer *w, struct node *node, unsigned int after)
{
	return emit_operands(w, node->list.v, node->list.n, after);
}

/* Sets e to the element, or to NULL unless it is to be created. */
static void emit_lookup(struct writer *w, const struct var *var, const struct operand *keys,
			bool create)
{
	const char *call = create ? "get" : "find", *context = create ? "c, " : "";
	const char *map = emit_variable(w, var), *kinds = key_kinds(w->arena, var);

	if (streq(kinds, "l"))
		put(w, "e = sonde_map_%s_long(%s%s, %s);", call, context, map, keys[0].code);
	else
		put(w, "e = sonde_map_%s(%s%s, %s);", call, context, map,
		    emit_values(w, keys, kinds));
}

struct operand emit_element(struct writer *w, struct node *element)
{
	const struct var *var = node_var(element);
	struct room before = w->used;
	const char *result;

	emit_lookup(w, var, emit_keys(w, element, 0), false);
	w->used = before;
	if (var->type == TYPE_STRING) {
		result = code(w, "f->v[%u].s", new_values(w, 1));
		put(w, "%s = e ? e->slots[%u].s : \"\";", result, var->n_keys);
	} else {
		result = new_number(w);
		put(w, "%s = e ? e->slots[%u].l : 0;", result, var->n_keys);
	}
	return (struct operand){ result, var->type != TYPE_STRING };
}

const char *emit_statistic_at(struct writer *w, const struct var *var, const struct operand *keys)
{
	if (!var->is_array)
		return code(w, "&%s.stat", emit_variable(w, var));
	emit_lookup(w, var, keys, false);
	return code(w, "STAT_OF(e, %u)", var->n_keys);
}

const char *emit_statistic(struct writer *w, struct node *place)
{
	return emit_statistic_at(w, node_var(place), emit_keys(w, place, 0));
}

const char *emit_slice(struct writer *w, const struct nodes *keys)
{
	uint32_t first = new_values(w, keys->n), given = 0;

	vec_each(key, keys) {
		if (key->kind == NODE_ANY)
			continue;
		put(w, "f->v[%u].%c = %s;", first + key_index, key->type == TYPE_STRING ? 's' : 'l',
		    pin(w, emit_value(w, key), key->type).code);
		given |= 1U << key_index;
	}
	return code(w, "&f->v[%u], %#x", first, given);
}

struct operand emit_membership(struct writer *w, struct node *in)
{
	const char *result = new_number(w);
	const struct var *var = in->left->var;
	struct room before = w->used;

	if (is_slice(&in->list)) {
		const char *slice = emit_slice(w, &in->list);

		put(w, "%s = sonde_map_has_slice(c, %s, %s);", result, emit_variable(w, var),
		    slice);
	} else {
		emit_lookup(w, var, emit_keys(w, in, 0), false);
		put(w, "%s = !!e;", result);
	}
	w->used = before;
	return (struct operand){ result, true };
}

void emit_delete(struct writer *w, struct node *place)
{
	const struct var *var = node_var(place);
	const char *keys;

	if (place->kind == NODE_INDEX && is_slice(&place->list)) {
		keys = emit_slice(w, &place->list);
		put(w, "sonde_map_delete_slice(c, %s, %s);", emit_variable(w, var), keys);
	} else if (place->kind == NODE_INDEX) {
		keys = emit_values(w, emit_keys(w, place, 0), key_kinds(w->arena, var));
		put(w, "sonde_map_delete(c, %s, %s);", emit_variable(w, var), keys);
	} else if (var->is_array) {
		put(w, "sonde_map_clear(c, %s);", emit_variable(w, var));
	} else if (var->type == TYPE_STAT) {
		put(w, "sonde_stat_clear(c, &%s.stat, %s);", emit_variable(w, var),
		    shape_of(w, var));
	} else {
		emit_store(w, var, var->type == TYPE_STRING ? "\"\"" : "0");
	}
}

static void emit_sample(struct writer *w, const struct node *node, const char *value)
{
	const struct var *var = node_var(node->left);

	if (var->is_array)
		put(w, "stat = (struct sonde_stat *)&e->slots[%u];", var->n_keys);
	else
		put(w, "stat = &%s.stat;", emit_variable(w, var));
	vec_each(part, &var->parts) {
		if (part.kind != SONDE_PART_PERCENTILES)
			continue;
		/* First, so that a sample is either counted in full or not at all. */
		put(w, "sonde_percentiles_add(c, stat->words + %u, %s);", part.first, value);
		put_check(w, node->loc);
	}
	put(w, "sonde_stat_add(stat, %s);", value);
	vec_each(part, &var->parts) {
		if (part.kind == SONDE_PART_VARIANCE)
			put(w, "sonde_variance_add(stat->words + %u, %s);", part.first, value);
		else if (part.kind == SONDE_PART_HIST_LOG)
			put(w, "sonde_hist_log_add(stat->words + %u, %s);", part.first, value);
		else if (part.kind == SONDE_PART_HIST_LINEAR)
			put(w, "sonde_hist_linear_add(stat->words + %u, &parts%u[%u], %s);",
			    part.first, var->index, part_index, value);
	}
}

static struct operand assign_string(struct writer *w, const struct node *node, struct operand value)
{
	const struct var *var = node_var(node->left);
	const char *place, *joined;

	if (!var->is_array) {
		place = emit_variable(w, var);
		put(w, "sonde_string_%s(c, %s, %s);", node->op == OP_CONCAT ? "append" : "copy",
		    place, value.code);
		return (struct operand){ place, false };
	}
	if (node->op == OP_CONCAT) {
		joined = new_string(w);
		put(w, "sonde_string_copy(c, %s, e->slots[%u].s);", joined, var->n_keys);
		put(w, "sonde_string_append(c, %s, %s);", joined, value.code);
		value = (struct operand){ joined, true };
	}
	put(w, "sonde_map_set_string(c, %s, e, %s);", emit_variable(w, var), value.code);
	put_check(w, node->loc);
	return value;
}

static struct operand assign_number(struct writer *w, const struct node *node, struct operand value,
				    bool used)
{
	const struct var *var = node_var(node->left);
	struct operand place = {}, result;

	place.code = var->is_array ? code(w, "e->slots[%u].l", var->n_keys) : emit_variable(w, var);
	result = used && node->postfix ? pin(w, place, TYPE_LONG) : place;
	if (node->op != OP_NONE)
		value.code = emit_arithmetic(w, node->loc, node->op, place.code, value);
	put(w, "%s = %s;", place.code, value.code);
	return used ? pin(w, result, TYPE_LONG) : result;
}

struct operand emit_assignment(struct writer *w, struct node *node, bool used)
{
	const struct var *var = node_var(node->left);
	struct operand value = { "1LL", true }, *keys;
	/* Making room in an array that wraps can drop the element that a string lies in. */
	bool evicts = var->is_array && var->decl->wraps;

	keys = emit_keys(w, node->left, evicts ? EFFECT_SETS : node_effects(node->right));
	if (node->right)
		value = emit_value(w, node->right);
	if (node->op == OP_SAMPLE || evicts || (used && var->is_array))
		value = pin(w, value, node->right ? node->right->type : TYPE_LONG);
	if (var->is_array) {
		/* A division by 0 leaves no new element behind. */
		if (node->op == OP_DIV || node->op == OP_MOD)
			put_fail_if(w, node->loc, code(w, "!%s", value.code), "DIVISION");
		emit_lookup(w, var, keys, true);
		put_check(w, node->left->loc);
	}
	if (node->op == OP_SAMPLE) {
		emit_sample(w, node, value.code);
		return value;
	}
	if (var->type == TYPE_STRING)
		return assign_string(w, node, value);
	return assign_number(w, node, value, used);
}
