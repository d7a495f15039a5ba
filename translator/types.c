// SPDX-License-Identifier: GPL-2.0
/*
 * Type inference, by unification: one walk joins the types that must be equal, and a second writes
 * the answers into the tree.
 */
#include "translator/embedded.h"
#include "translator/passes.h"

/* A type that may not be known yet. Those that must be equal share a root. */
struct unknown {
	struct unknown *parent;
	enum type type;
	struct loc reason; /* the place that settled it */
	const char *name;  /* of a variable that has it */
	bool blamed;	   /* one conflict is enough to report */
};

struct typed {
	struct node *node;
	struct unknown *unknown;
};

struct inference {
	struct program *program;
	struct function *function;
	VEC(struct typed) nodes;
	VEC(struct typed) results; /* of the calls that are printed or assigned */
	struct nodes scalars;	   /* may turn out to be numbers or strings, but not statistics */
};

static struct unknown *infer(struct inference *in, struct node *node);

static struct unknown *fresh(struct inference *in, enum type type, struct loc reason)
{
	struct unknown *unknown = arena_new(in->program->arena, struct unknown);

	unknown->type = type == TYPE_INT || type == TYPE_UINT ? TYPE_LONG : type;
	unknown->reason = reason;
	return unknown;
}

static struct unknown *root(struct unknown *unknown)
{
	while (unknown->parent) {
		unknown->parent = unknown->parent->parent ?: unknown->parent;
		unknown = unknown->parent;
	}
	return unknown;
}

static const char *noun(enum type type)
{
	switch (type) {
	case TYPE_STRING:
		return "a string";
	case TYPE_STAT:
		return "a statistic";
	default:
		return "a number";
	}
}

/* How a message refers to an expression. */
static const char *subject(struct inference *in, const struct node *node)
{
	struct arena *arena = in->program->arena;

	if (node->kind == NODE_CALL || node->kind == NODE_PRIMITIVE)
		return arena_printf(arena, "the result of '%s'", node->text);
	if (!node_var(node))
		return "this";
	return arena_printf(arena, "%s'%s'", node->kind == NODE_INDEX ? "an element of " : "",
			    node_var(node)->name);
}

static void note_reason(struct inference *in, const struct node *node, const struct unknown *type,
			const char *what)
{
	struct loc at = type->reason;

	if (!at.source || is_in(at, ORIGIN_SYSTEM) ||
	    (at.source == node->loc.source && at.offset == node->loc.offset))
		return;
	diag_note(in->program->diag, at, "%s %s because of this", what, noun(type->type));
}

static void mismatch(struct inference *in, const struct node *node, struct unknown *actual,
		     const struct unknown *needed, bool explain_need)
{
	struct diag *diag = in->program->diag;

	actual->blamed = true;
	diag_error(diag, node->loc, "type mismatch: %s is %s, but %s is needed here",
		   subject(in, node), noun(actual->type), noun(needed->type));
	if (actual->type == TYPE_STAT)
		diag_help(diag,
			  "add to it with '<<<', and read it with @count, @sum, @avg and so on");
	else if (needed->type == TYPE_STAT)
		diag_help(diag, "a variable is either assigned to, or added to with '<<<'");
	else if (needed->type == TYPE_STRING)
		diag_help(diag, "sprint() turns a number into a string");
	else
		diag_help(diag,
			  "strtol(s, 10) turns a string into a number, and '.' joins strings");
	note_reason(in, node, actual, "it is");
	if (explain_need)
		note_reason(in, node, needed,
			    needed->name ?
				    arena_printf(in->program->arena, "'%s' is", needed->name) :
				    "it has to be");
}

static void join(struct inference *in, const struct node *node, struct unknown *actual,
		 struct unknown *needed, bool explain_need)
{
	actual = root(actual);
	needed = root(needed);
	if (actual == needed)
		return;
	if (needed->type == TYPE_UNKNOWN)
		needed->parent = actual;
	else if (actual->type == TYPE_UNKNOWN)
		actual->parent = needed;
	else if (actual->type != needed->type && !actual->blamed)
		mismatch(in, node, actual, needed, explain_need);
}

/* node must have the same type as something else. */
static void agree(struct inference *in, struct node *node, struct unknown *other)
{
	join(in, node, infer(in, node), other, true);
}

static void expect(struct inference *in, struct node *node, enum type type)
{
	if (node)
		join(in, node, infer(in, node), fresh(in, type, node->loc), false);
}

/* For the places that take a number or a string, whichever it turns out to be. */
static struct unknown *infer_scalar(struct inference *in, struct node *node)
{
	vec_push(in->program->arena, &in->scalars, node);
	return infer(in, node);
}

static struct unknown *var_type(struct inference *in, struct var *var)
{
	if (!var->unknown)
		var->unknown = arena_array(in->program->arena, struct unknown,
					   var->kind == VAR_GLOBAL ? 1 + SONDE_MAX_KEYS : 1);
	return var->unknown;
}

/* Settles or checks the number of a global's keys, which is 0 for a scalar. */
static bool check_shape(struct inference *in, const struct node *name, uint32_t n_keys)
{
	struct diag *diag = in->program->diag;
	struct var *var = name->var;

	if (n_keys > SONDE_MAX_KEYS) {
		diag_error(diag, name->loc, "an array can have at most %d keys", SONDE_MAX_KEYS);
		return false;
	}
	if (!var->shaped.source) {
		var->shaped = name->loc;
		var->is_array = n_keys;
	}
	if (var->is_array && !var->n_keys)
		var->n_keys = n_keys;
	if (var->is_array == !!n_keys && var->n_keys == n_keys)
		return true;
	if (!var->is_array) {
		diag_error(diag, name->loc, "'%s' is not an array", var->name);
	} else if (n_keys) {
		diag_error(diag, name->loc, "'%s' has %u key%s, but is given %u", var->name,
			   var->n_keys, var->n_keys == 1 ? "" : "s", n_keys);
	} else {
		diag_error(diag, name->loc, "'%s' is an array, but is used without keys",
			   var->name);
		diag_help(diag, "name an element, as in %s[key], or go through them with foreach",
			  var->name);
	}
	diag_note(diag, var->shaped, "that follows from this");
	return false;
}

static struct unknown *infer_element(struct inference *in, struct node *name, struct nodes *keys)
{
	struct unknown *types = var_type(in, name->var);

	if (!check_shape(in, name, keys->n))
		return fresh(in, TYPE_UNKNOWN, name->loc);
	vec_each(key, keys)
		if (key->kind != NODE_ANY)
			join(in, key, infer_scalar(in, key), &types[1 + key_index], true);
	return types;
}

static void infer_statistic_reader(struct inference *in, struct node *node)
{
	expect(in, node->list.v[0], TYPE_STAT);
	for (uint32_t i = 1; i < node->list.n; i++)
		if (node->at != AT_PERCENTILE || node->list.v[i]->kind != NODE_DECIMAL)
			expect(in, node->list.v[i], TYPE_LONG);
}

/* For the places where a call that gives no value is surely a slip. */
static struct unknown *infer_result(struct inference *in, struct node *node)
{
	struct unknown *type = infer_scalar(in, node);

	if (node->kind == NODE_CALL || node->kind == NODE_PRINT)
		vec_push(in->program->arena, &in->results, { node, type });
	return type;
}

static enum type infer_print(struct inference *in, struct node *node)
{
	const struct print *print = node->print;
	bool alone = node->list.n == 1 && !print->delimited;
	STRBUF(types);

	if (print->formatted)
		format_argument_types(node->text, &types);
	vec_each(arg, &node->list) {
		if (print->formatted)
			expect(in, arg, types.data[arg_index] == 's' ? TYPE_STRING : TYPE_LONG);
		else if (print->named)
			(node_var(arg) ? infer : infer_result)(in, arg);
		else if (alone && node_is_histogram(arg))
			infer_statistic_reader(in, arg);
		else if (alone && !print->to_string && node_var(arg))
			infer(in, arg);
		else
			infer_result(in, arg);
	}
	return print->to_string ? TYPE_STRING : TYPE_VOID;
}

static struct unknown *infer_binary(struct inference *in, struct node *node)
{
	enum type type = node->op == OP_CONCAT ? TYPE_STRING : TYPE_LONG;

	if (node->op >= OP_EQ && node->op <= OP_GE) {
		agree(in, node->right, infer_scalar(in, node->left));
	} else {
		expect(in, node->left, type);
		expect(in, node->right, type);
	}
	return fresh(in, type, node->loc);
}

static struct unknown *infer_assignment(struct inference *in, struct node *node)
{
	struct unknown *type;

	if (node->op == OP_SAMPLE) {
		join(in, node->left, infer(in, node->left), fresh(in, TYPE_STAT, node->loc), false);
		expect(in, node->right, TYPE_LONG);
		return fresh(in, TYPE_LONG, node->loc);
	}
	if (node->op != OP_NONE)
		return infer_binary(in, node);
	type = infer(in, node->left);
	if (root(type)->type == TYPE_STAT) {
		expect(in, node->left, TYPE_LONG);
		return infer(in, node->right);
	}
	if (node->left->kind == NODE_NAME)
		root(type)->name = node->left->text;
	join(in, node->right, infer_result(in, node->right), type, true);
	return type;
}

static struct unknown *infer_at(struct inference *in, struct node *node)
{
	if (node->at == AT_ENTRY)
		return infer_scalar(in, node->list.v[0]);
	if (node_is_histogram(node)) {
		diag_error(in->program->diag, node->loc, "a histogram is not a value");
		diag_help(in->program->diag, "print it alone with print() or println(), index it, "
					     "or go through it with foreach");
	} else if (at_reads_statistic(node->at)) {
		infer_statistic_reader(in, node);
		return fresh(in, TYPE_LONG, node->loc);
	}
	return fresh(in, TYPE_UNKNOWN, node->loc);
}

/* A histogram is like an array of numbers with one number for its key. */
static void infer_buckets(struct inference *in, struct node *histogram, struct nodes *keys)
{
	infer_statistic_reader(in, histogram);
	if (keys->n != 1)
		diag_error(in->program->diag, histogram->loc,
			   "a histogram has one key, the number of the bucket");
	vec_each(key, keys)
		expect(in, key, TYPE_LONG);
}

static struct unknown *infer_value(struct inference *in, struct node *node)
{
	switch (node->kind) {
	case NODE_DECIMAL:
		diag_error(in->program->diag, node->loc, "numbers are integers");
		diag_help(in->program->diag,
			  "scale the value, or use string_to_fp(\"%s\") and the fp_ functions",
			  node->text);
		break;
	case NODE_NUMBER:
		break;
	case NODE_STRING:
		return fresh(in, TYPE_STRING, node->loc);
	case NODE_NAME:
		if (node->var->kind == VAR_GLOBAL && !check_shape(in, node, 0))
			return fresh(in, TYPE_UNKNOWN, node->loc);
		return var_type(in, node->var);
	case NODE_INDEX:
		if (node->left->kind == NODE_NAME)
			return infer_element(in, node->left, &node->list);
		if (!node_is_histogram(node->left))
			return fresh(in, TYPE_UNKNOWN, node->loc);
		infer_buckets(in, node->left, &node->list);
		break;
	case NODE_IN:
		infer_element(in, node->left, &node->list);
		break;
	case NODE_UNARY:
	case NODE_STEP:
		expect(in, node->left, TYPE_LONG);
		break;
	case NODE_BINARY:
		return infer_binary(in, node);
	case NODE_MATCH:
		expect(in, node->left, TYPE_STRING);
		break;
	case NODE_ASSIGN:
		return infer_assignment(in, node);
	case NODE_TERNARY: {
		struct unknown *type;

		expect(in, node->cond, TYPE_LONG);
		type = infer_scalar(in, node->then);
		agree(in, node->otherwise, type);
		return type;
	}
	case NODE_CALL:
		vec_each(arg, &node->list)
			join(in, arg, infer_scalar(in, arg),
			     var_type(in, node->function->vars.v[arg_index]), true);
		return node->function->unknown;
	case NODE_PRIMITIVE:
		vec_each(arg, &node->list)
			expect(in, arg, node->primitive->params[arg_index]);
		return fresh(in, node->primitive->result, node->loc);
	case NODE_EMBEDDED:
		vec_each(param, &node->list)
			infer(in, param);
		if (node->function)
			return node->function->unknown;
		if (embedded_has_marker(node, "string"))
			return fresh(in, TYPE_STRING, node->loc);
		break;
	case NODE_PRINT:
		return fresh(in, infer_print(in, node), node->loc);
	case NODE_AT:
		return infer_at(in, node);
	case NODE_SEQUENCE:
		infer(in, node->left);
		return infer(in, node->right);
	default:
		return fresh(in, TYPE_UNKNOWN, node->loc);
	}
	return fresh(in, TYPE_LONG, node->loc);
}

static struct unknown *infer(struct inference *in, struct node *node)
{
	struct unknown *type = infer_value(in, node);

	/* What gives no value counts as 0 or "", whichever its place asks for. */
	if (root(type)->type == TYPE_VOID)
		type = fresh(in, TYPE_UNKNOWN, node->loc);
	vec_push(in->program->arena, &in->nodes, { node, type });
	return type;
}

static void infer_foreach(struct inference *in, struct node *loop)
{
	struct node *array = loop->array;
	struct unknown *element;

	if (node_is_histogram(array)) {
		infer_buckets(in, array, &loop->list);
		expect(in, loop->value, TYPE_LONG);
		return;
	}
	if (!node_var(array))
		return;
	if (array->kind == NODE_INDEX) {
		infer_element(in, array->left, &array->list);
		array = array->left;
	}
	element = infer_element(in, array, &loop->list);
	if (loop->value)
		join(in, loop->value, infer_scalar(in, loop->value), element, true);
	if (loop->sort && loop->sort->by)
		join(in, array, element, fresh(in, TYPE_STAT, loop->loc), false);
}

static void infer_statement(struct inference *in, struct node *node)
{
	if (!node)
		return;
	switch (node->kind) {
	case NODE_BLOCK:
		vec_each(statement, &node->list)
			infer_statement(in, statement);
		break;
	case NODE_EVAL:
		infer(in, node->left);
		break;
	case NODE_IF:
		expect(in, node->cond, TYPE_LONG);
		infer_statement(in, node->then);
		infer_statement(in, node->otherwise);
		break;
	case NODE_FOR:
		if (node->init)
			infer(in, node->init);
		expect(in, node->test, TYPE_LONG);
		if (node->step)
			infer(in, node->step);
		infer_statement(in, node->body);
		break;
	case NODE_FOREACH:
		infer_foreach(in, node);
		expect(in, node->limit, TYPE_LONG);
		infer_statement(in, node->body);
		break;
	case NODE_RETURN:
		if (node->left)
			join(in, node->left, infer_scalar(in, node->left), in->function->unknown,
			     true);
		break;
	case NODE_DELETE:
		if (node->left->kind == NODE_INDEX)
			infer(in, node->left);
		break;
	case NODE_TRY:
		infer_statement(in, node->attempt);
		expect(in, node->message, TYPE_STRING);
		infer_statement(in, node->handler);
		break;
	default:
		break;
	}
}

static void declare_global(struct inference *in, struct var *var)
{
	const struct global_decl *decl = var->decl;

	var->is_array = decl->capacity || decl->wraps;
	if (var->is_array || decl->initial)
		var->shaped = decl->loc;
	if (decl->initial)
		agree(in, decl->initial, var_type(in, var));
}

static void declare_function(struct inference *in, struct function *function)
{
	function->unknown = fresh(in, function->decl->result, function->loc);
	vec_each(param, &function->decl->params)
		function->vars.v[param_index]->unknown = fresh(in, param.type, param.loc);
}

static void infer_body(struct inference *in, struct function *function)
{
	in->function = function;
	infer_statement(in, function->body);
}

/* Whatever nothing has settled is a number. */
static enum type answer(struct unknown *unknown)
{
	return root(unknown)->type ?: TYPE_LONG;
}

static void settle_vars(struct inference *in, struct vars *vars)
{
	vec_each(var, vars) {
		var->type = answer(var_type(in, var));
		if (var->is_array && !var->n_keys)
			var->n_keys = 1;
		for (uint32_t i = 0; i < var->n_keys; i++)
			var->keys[i] = answer(&var->unknown[1 + i]);
	}
}

static void check_scalar(struct inference *in, struct node *node)
{
	struct unknown wanted = { .type = TYPE_LONG }, actual = { .type = TYPE_STAT };

	if (node->type == TYPE_STAT)
		mismatch(in, node, &actual, &wanted, false);
}

static bool find_returned_value(struct node *node, void *found)
{
	*(bool *)found |= node->kind == NODE_RETURN && node->left;
	return true;
}

static void check_result(struct inference *in, struct node *call, struct unknown *type)
{
	bool returns = root(type)->type != TYPE_UNKNOWN;

	if (!returns && call->kind == NODE_CALL)
		node_walk(call->function->body, find_returned_value, &returns);
	if (returns)
		return;
	diag_error(in->program->diag, call->loc, "'%s' gives no value",
		   call->kind == NODE_CALL ? call->text : call->print->name);
	if (call->kind == NODE_PRINT && !call->print->named)
		diag_help(in->program->diag, "s%s() returns the text", call->print->name);
}

void infer_types(struct program *program)
{
	struct inference in = { .program = program };

	vec_each(var, &program->globals)
		declare_global(&in, var);
	vec_each(function, &program->functions)
		declare_function(&in, function);
	/* The library goes first, so that a conflict shows in the code that the user wrote. */
	for (int origin = ORIGIN_SYSTEM; origin >= ORIGIN_SCRIPT; origin--) {
		vec_each(function, &program->functions)
			if (is_in(function->loc, origin))
				infer_body(&in, function);
		vec_each(handler, &program->handlers)
			if (is_in(handler->function.loc, origin))
				infer_body(&in, &handler->function);
	}

	settle_vars(&in, &program->globals);
	vec_each(function, &program->functions) {
		function->result = answer(function->unknown);
		settle_vars(&in, &function->vars);
	}
	vec_each(handler, &program->handlers)
		settle_vars(&in, &handler->function.vars);
	vec_each(typed, &in.nodes)
		typed.node->type = answer(typed.unknown);
	if (program->diag->errors)
		return;
	vec_each(node, &in.scalars)
		check_scalar(&in, node);
	vec_each(result, &in.results)
		check_result(&in, result.node, result.unknown);
}
