// SPDX-License-Identifier: GPL-2.0
/* The walk over a body, which carries C types along through variables, choices and results. */
#include "translator/values/values.h"

/* Calls nested deeper than this lose their result's type, and save the stack. */
#define MAX_WAITING 64

static const struct c_type untyped;

static bool is_same_type(const struct data_type *a, const struct data_type *b)
{
	const struct data_members *others;

	if (a == b)
		return true;
	if (a->kind != b->kind || a->size != b->size || a->is_signed != b->is_signed)
		return false;
	if (a->kind == DATA_POINTER || a->kind == DATA_ARRAY)
		return is_same_type(data_type_target(a), data_type_target(b));
	if (!is_aggregate(a))
		return true;
	others = data_type_members(b);
	vec_each(member, data_type_members(a))
		if (member_index >= others->n ||
		    !streq(member.name ?: "", others->v[member_index].name ?: ""))
			return false;
	return true;
}

/* The type of what comes from either of two places. A plain number, such as 0, fits any. */
static struct c_type either(struct c_type a, struct c_type b)
{
	if (!a.type || !b.type)
		return a.type || (a.fault && !b.type) ? a : b;
	a.is_ambiguous |= b.is_ambiguous || !is_same_type(a.type, b.type);
	a.in_process |= b.in_process;
	return a;
}

static struct c_type type_of(const struct value *value)
{
	if (!value->type || value->type->kind != DATA_POINTER)
		return untyped;
	return (struct c_type){ .type = value->type, .in_process = value->in_process };
}

static struct c_type give_up(struct lowering *lw, struct node *node)
{
	struct arena *arena = lw->program->arena;

	lw->faults++;
	*node = (struct node){
		.kind = NODE_INVALID,
		.loc = lw->loc,
		.text = arena_strdup(arena, lw->why->cause),
		.remedy = arena_strdup(arena, lw->why->remedy),
	};
	return (struct c_type){ .fault = arena_memdup(arena, node, sizeof(*node)) };
}

static struct node *zero_on_error(struct lowering *lw, struct node *node)
{
	struct catcher catcher;

	catcher_start(lw, &catcher);
	catcher_import(&catcher, node);
	return catcher_finish(&catcher, node, make_number(lw, 0));
}

/* Returns whether the node was $$parms or the like, and not one that its provider supplies. */
static bool lower_group(struct lowering *lw, struct node *node, const struct node *name,
			enum style style)
{
	struct strings names = {};
	struct found found;

	if (name->kind != NODE_TARGET ||
	    !scope_find(lw->resolver, lw->scope, name->text + 1, false, &found) ||
	    !scope_group(lw->resolver, lw->scope, name->text + 1, &names))
		return false;
	lw->loc = name->loc;
	if (scope_is_described(lw->resolver, lw->scope) || names.n)
		*node = *pretty_group(lw, &names, style);
	else
		*node = *node_string(lw->program->arena, name->loc, "?");
	return true;
}

static bool is_optimised_out(struct lowering *lw, const struct node *name)
{
	struct found found;

	return name->kind == NODE_TARGET &&
	       !scope_find(lw->resolver, lw->scope, name->text + 1, false, &found) &&
	       found.variable && found.variable->die && !found.variable->pieces.n;
}

static struct c_type lower_read(struct lowering *lw, struct node *node, struct node *chain,
				enum style style)
{
	struct node *result;
	struct value value;

	if (lower_group(lw, node, chain, style))
		return untyped;
	/* $x$ shows what $$vars$ would. */
	if (style && style <= STYLE_DEEP && !lw->in_defined && is_optimised_out(lw, chain)) {
		*node = *node_string(lw->program->arena, chain->loc, "?");
		return untyped;
	}
	if (evaluate(lw, chain, &value))
		return give_up(lw, node);
	result = style ? pretty_value(lw, &value, style) : value_read(lw, &value);
	if (!result)
		return give_up(lw, node);
	if (lw->program->options->skip_bad_variables && !style && value.type)
		result = zero_on_error(lw, result);
	*node = *(value.at_call ? make_at_call(lw, result) : result);
	return style ? untyped : type_of(&value);
}

static void retype(struct lowering *lw, struct var *var, struct c_type type)
{
	if (!type.type && (!type.fault || var->c_type.type))
		return;
	if (var->kind == VAR_GLOBAL)
		type = either(var->c_type, type);
	else
		vec_push(lw->program->arena, &lw->retyped, { var, var->c_type });
	var->c_type = type;
}

static struct c_type lower_assignment(struct lowering *lw, struct node *node)
{
	struct c_type type = lower(lw, node->right);
	struct node *store;

	if (!is_chain(node->left)) {
		lower(lw, node->left);
		if (node->op == OP_NONE && node_var(node->left))
			retype(lw, node_var(node->left), type);
		return type;
	}
	store = lower_store(lw, node);
	if (store) {
		*node = *store;
		return type;
	}
	give_up(lw, node);
	node->number = INVALID_ACTS;
	return untyped;
}

/* Code that may or may not run. After it, a local may still have the type that it had before. */
static struct c_type lower_branch(struct lowering *lw, struct node *node)
{
	uint32_t start = lw->retyped.n;
	struct c_type type = lower(lw, node);

	for (uint32_t i = start; i < lw->retyped.n; i++) {
		struct var *var = lw->retyped.v[i].var;

		var->c_type = either(var->c_type, lw->retyped.v[i].before);
	}
	return type;
}

static struct c_type lower_choice(struct lowering *lw, struct node *node)
{
	uint32_t questions = lw->questions;
	struct c_type type;

	lower(lw, node->cond);
	if (questions != lw->questions)
		fold_expression(node->cond);
	/* What @defined rules out need not even have the right types. */
	if (questions != lw->questions && node->cond->kind == NODE_NUMBER) {
		struct node *taken = node->cond->number ? node->then : node->otherwise;

		*node = taken ? *taken : (struct node){ .kind = NODE_BLOCK, .loc = node->loc };
		return lower(lw, node);
	}
	type = lower_branch(lw, node->then);
	return either(type, lower_branch(lw, node->otherwise));
}

static struct c_type lower_call(struct lowering *lw, struct node *call)
{
	struct resolver *resolver = lw->resolver;

	vec_each(arg, &call->list)
		lower(lw, arg);
	call->function = function_for_scope(resolver, call->function, lw->scope);
	if (resolver->depth < MAX_WAITING)
		lower_function(resolver, call->function);
	return call->function->c_result;
}

static void lower_defined(struct lowering *lw, struct node *node)
{
	uint32_t faults = lw->faults;

	lw->in_defined++;
	lower(lw, node->list.v[0]);
	lw->in_defined--;
	*node = *node_number(lw->program->arena, node->loc, lw->faults == faults);
	lw->faults = faults;
	lw->questions++;
}

static struct c_type lower_entry(struct lowering *lw, struct node *node)
{
	struct scope *scope = lw->scope;
	struct c_type type;

	lw->scope = scope_at_call(lw->program->arena, scope);
	type = lower(lw, node->list.v[0]);
	lw->scope = scope;
	return type;
}

static struct c_type become_primitive(struct lowering *lw, struct node *node, const char *name)
{
	struct node *first = node->list.v[0];

	lw->loc = first->loc;
	fold_expression(first);
	if (node->list.n == 2 && (first->kind != NODE_NUMBER || first->number < 1 ||
				  first->number > 8 || (first->number & (first->number - 1)))) {
		failure_set(lw->why, "the size for @%s must be 1, 2, 4 or 8",
			    at_spelling(node->at));
		return give_up(lw, node);
	}
	lw->loc = node->loc;
	*node = *make_primitive(lw, name, vec_last(&node->list), node->list.n == 2 ? first : NULL,
				NULL);
	return untyped;
}

static struct c_type lower_counter(struct lowering *lw, struct node *node)
{
	int number;

	lw->loc = node->loc;
	fold_expression(node->list.v[0]);
	number = counter_number(lw->program, node->list.v[0], lw->why);
	if (number < 0)
		return give_up(lw, node);
	*node = *make_primitive(lw, "__counter", make_number(lw, number), NULL, NULL);
	return untyped;
}

static struct c_type lower_readable(struct lowering *lw, struct node *node)
{
	struct node *operand = node->list.v[0];
	struct value value;

	if (is_chain(operand))
		return lower_read(lw, node, operand, STYLE_READABLE);
	value = value_of_node(lw, operand, lower(lw, operand));
	lw->loc = node->loc;
	*node = *pretty_value(lw, &value, STYLE_READABLE);
	return untyped;
}

static struct c_type become(struct lowering *lw, struct node *node, const struct node *result)
{
	if (!result)
		return give_up(lw, node);
	*node = *result;
	return untyped;
}

static struct c_type lower_at(struct lowering *lw, struct node *node)
{
	if (node->at == AT_ENTRY)
		return lower_entry(lw, node);
	if (node->at == AT_READABLE)
		return lower_readable(lw, node);
	if (node->at == AT_ENUM)
		return become(lw, node, lower_enum(lw, node));
	if (node->at == AT_ENUMNAME)
		return become(lw, node, lower_enumname(lw, node));
	if (node->at == AT_DEFINED) {
		lower_defined(lw, node);
		return untyped;
	}
	vec_each(arg, &node->list)
		lower(lw, arg);
	switch (node->at) {
	case AT_PERF:
		return lower_counter(lw, node);
	case AT_KDEREF:
		return become_primitive(lw, node, "__kread");
	case AT_UDEREF:
		return become_primitive(lw, node, "__uread");
	case AT_KREGISTER:
		return become_primitive(lw, node, "__register");
	case AT_UREGISTER:
		return become_primitive(lw, node, "__user_register");
	default:
		return untyped;
	}
}

static struct c_type lower_children(struct lowering *lw, struct node *node)
{
	const struct var *var = node_var(node);

	node_each_child(slot, node)
		lower(lw, *slot);
	return var ? var->c_type : untyped;
}

struct c_type lower(struct lowering *lw, struct node *node)
{
	struct c_type type;

	if (!node)
		return untyped;
	if (is_chain(node))
		return lower_read(lw, node, node, STYLE_RAW);
	switch (node->kind) {
	case NODE_PRETTY:
		return lower_read(lw, node, node->left, MIN(node->number, STYLE_DEEP));
	case NODE_ASSIGN:
	case NODE_STEP:
		return lower_assignment(lw, node);
	case NODE_IF:
	case NODE_TERNARY:
		return lower_choice(lw, node);
	case NODE_CALL:
		return lower_call(lw, node);
	case NODE_AT:
		return lower_at(lw, node);
	case NODE_RETURN:
		type = lower(lw, node->left);
		lw->function->c_result = either(lw->function->c_result, type);
		return untyped;
	case NODE_FOR:
		lower(lw, node->init);
		lower(lw, node->test);
		lower_branch(lw, node->body);
		lower_branch(lw, node->step);
		return untyped;
	case NODE_FOREACH:
	case NODE_TRY:
		node_each_child(slot, node)
			lower_branch(lw, *slot);
		return untyped;
	default:
		return lower_children(lw, node);
	}
}

void lower_function(struct resolver *resolver, struct function *function)
{
	struct lowering lw = {
		.resolver = resolver,
		.program = resolver->program,
		.why = &resolver->why,
		.function = function,
		.scope = function->scope ?: scope_of_site(resolver->program->arena, NULL),
	};

	if (function->stage != STAGE_BOUND)
		return;
	function->stage = STAGE_LOWERED;
	resolver->depth++;
	lower(&lw, function->body);
	resolver->depth--;
}
