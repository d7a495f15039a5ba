// SPDX-License-Identifier: GPL-2.0
/* The trees that values are lowered to. */
#include "translator/values/values.h"

static struct node *make(struct lowering *lw, enum node_kind kind)
{
	return node_create(lw->program->arena, kind, lw->loc);
}

struct node *make_number(struct lowering *lw, int64_t number)
{
	return node_number(lw->program->arena, lw->loc, number);
}

struct node *make_copy(struct lowering *lw, const struct node *node)
{
	return node_clone(lw->program->arena, node);
}

static struct node *make_pair(struct lowering *lw, enum node_kind kind, struct node *left,
			      struct node *right)
{
	struct node *node = make(lw, kind);

	node->left = left;
	node->right = right;
	return node;
}

struct node *make_binary(struct lowering *lw, enum op op, struct node *left, struct node *right)
{
	struct node *node;

	if (right->kind == NODE_NUMBER && !right->number &&
	    (op == OP_ADD || op == OP_SHL || op == OP_SHR))
		return left;
	node = make_pair(lw, NODE_BINARY, left, right);
	node->op = op;
	return node;
}

struct node *make_sequence(struct lowering *lw, struct node *first, struct node *second)
{
	return first ? make_pair(lw, NODE_SEQUENCE, first, second) : second;
}

struct node *make_at_call(struct lowering *lw, struct node *node)
{
	struct node *entry = make(lw, NODE_AT);

	entry->at = AT_ENTRY;
	vec_push(lw->program->arena, &entry->list, node);
	return entry;
}

struct node *make_primitive(struct lowering *lw, const char *name, struct node *a, struct node *b,
			    struct node *c)
{
	struct node *node = make(lw, NODE_PRIMITIVE), *args[] = { a, b, c };

	node->text = name;
	node->primitive = primitive_find(name);
	for (size_t i = 0; i < ARRAY_SIZE(args) && args[i]; i++)
		vec_push(lw->program->arena, &node->list, args[i]);
	return node;
}

struct node *make_temporary(struct lowering *lw, struct node **node)
{
	struct program *program = lw->program;
	struct vars *vars = &lw->function->vars;
	const char *name = arena_printf(program->arena, "__t%u", vars->n);
	struct var *var = var_create(program, VAR_LOCAL, name, lw->loc, vars);
	struct node *assignment;

	assignment = make_pair(lw, NODE_ASSIGN, node_of_var(program, lw->loc, var), *node);
	*node = node_of_var(program, lw->loc, var);
	return assignment;
}

/* Binding leaves a NODE_INVALID alone. */
static bool hide_value(struct node *node, void *context __maybe_unused)
{
	if (node->kind == NODE_NAME && streq(node->text, "value"))
		node->kind = NODE_INVALID;
	return true;
}

static struct node *parse_snippet(struct lowering *lw, const char *code)
{
	struct program *program = lw->program;
	const char *text = arena_printf(program->arena, "function f() { return %s }", code);
	struct source *source;
	struct unit *unit;
	struct node *node;

	source = source_create(program->arena, "<built in>", text, strlen(text), ORIGIN_SYSTEM,
			       lw->why);
	unit = source ? parse_unit(&program->lang, source) : NULL;
	if (!unit)
		return make(lw, NODE_INVALID);
	node = unit->functions.v[0]->body->list.v[0]->left;
	node_walk(node, hide_value, NULL);
	return node;
}

struct filling {
	struct lowering *lw;
	const struct node *value;
};

static bool fill_in(struct node *node, void *context)
{
	const struct filling *filling = context;

	if (node->kind == NODE_INVALID && filling->value) {
		*node = *make_copy(filling->lw, filling->value);
		return false;
	}
	node->loc = filling->lw->loc;
	return true;
}

struct node *make_snippet(struct lowering *lw, const char *code, const struct node *value)
{
	struct node *node = table_get(&lw->resolver->snippets, code);

	if (!node) {
		node = parse_snippet(lw, code);
		table_set(lw->program->arena, &lw->resolver->snippets, code, node);
	}
	node = make_copy(lw, node);
	bind_expression(lw->program, lw->function, node);
	node_walk(node, fill_in, &(struct filling){ lw, value });
	return node;
}

static struct function *make_function(struct lowering *lw, const char *name)
{
	struct arena *arena = lw->program->arena;
	struct function_decl *decl = arena_new(arena, struct function_decl);
	struct function *function = arena_new(arena, struct function);

	decl->name = name;
	decl->loc = function->loc = function->first_call = lw->loc;
	function->decl = decl;
	function->first_caller = lw->function;
	function->stage = STAGE_LOWERED;
	return function;
}

/* Returns a use of it. */
static struct node *add_parameter(struct program *program, struct function *function,
				  struct loc loc)
{
	struct param param = { .loc = loc };

	param.name = arena_printf(program->arena, "arg%u", function->vars.n);
	vec_push(program->arena, &((struct function_decl *)function->decl)->params, param);
	return node_of_var(program, loc,
			   var_create(program, VAR_PARAM, param.name, loc, &function->vars));
}

static struct node *make_call(struct lowering *lw, struct function *function)
{
	struct node *call = make(lw, NODE_CALL);

	call->text = function->decl->name;
	call->function = function;
	return call;
}

struct node *make_shared_call(struct lowering *lw, const char *code, struct node *value)
{
	struct program *program = lw->program;
	struct lowering inner = *lw;
	struct node *call, *result;

	inner.function = table_get(&lw->resolver->shared, code);
	if (!inner.function) {
		code = arena_strdup(program->arena, code);
		inner.function = make_function(lw, "name_of");
		result =
			make_snippet(&inner, code, add_parameter(program, inner.function, lw->loc));
		inner.function->body = node_wrap(program, NODE_RETURN, result);
		vec_push(program->arena, &program->functions, inner.function);
		table_set(program->arena, &lw->resolver->shared, code, inner.function);
	}
	call = make_call(lw, inner.function);
	vec_push(program->arena, &call->list, value);
	return call;
}

void catcher_start(struct lowering *lw, struct catcher *catcher)
{
	catcher->inner = *lw;
	catcher->inner.function = make_function(lw, "try_to_read");
	catcher->call = make_call(lw, catcher->inner.function);
}

/* What only the caller can compute becomes an argument. */
static bool pass_as_argument(struct node *node, void *context)
{
	struct catcher *catcher = context;
	struct program *program = catcher->inner.program;

	if (node->kind != NODE_ASSIGN && node->kind != NODE_STEP && !node_is_at(node, AT_ENTRY) &&
	    (node->kind != NODE_NAME || node->var->kind == VAR_GLOBAL))
		return true;
	vec_push(program->arena, &catcher->call->list,
		 arena_memdup(program->arena, node, sizeof(*node)));
	*node = *add_parameter(program, catcher->inner.function, node->loc);
	return false;
}

void catcher_import(struct catcher *catcher, struct node *node)
{
	node_walk(node, pass_as_argument, catcher);
}

struct node *catcher_finish(struct catcher *catcher, struct node *result, struct node *on_error)
{
	struct program *program = catcher->inner.program;
	struct node *body = make(&catcher->inner, NODE_TRY);

	body->attempt = node_wrap(program, NODE_RETURN, result);
	body->handler = node_wrap(program, NODE_RETURN, on_error);
	catcher->inner.function->body = body;
	vec_push(program->arena, &program->functions, catcher->inner.function);
	return catcher->call;
}
