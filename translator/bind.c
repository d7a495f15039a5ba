// SPDX-License-Identifier: GPL-2.0
/*
 * Gives each name its variable and each call its function. Library functions and globals join the
 * program here, as they are first used, and bring their files' probes with them.
 */
#include "translator/embedded.h"
#include "translator/passes.h"

struct binder {
	struct program *program;
	struct function *function;
	struct table locals;
	struct vars arguments; /* as they were passed, for the next overload */
	unsigned int loops, foreach_depth;
	bool faulty; /* the node that is being bound has been reported */
};

static struct diag *fault(struct binder *binder)
{
	binder->faulty = true;
	return binder->program->diag;
}

static void bind(struct binder *binder, struct node *node);

static struct var *use_global(struct program *program, struct symbol *symbol)
{
	const struct global_decl *decl = symbol->global_decl;

	if (!symbol->var) {
		symbol->var =
			var_create(program, VAR_GLOBAL, decl->name, decl->loc, &program->globals);
		symbol->var->decl = decl;
		use_member(program, symbol->member);
	}
	return symbol->var;
}

static struct function *use_function(struct program *program, struct symbol *symbol)
{
	const struct function_decl *decl = symbol->function_decl;
	struct function *function = symbol->function;

	if (function)
		return function;
	function = symbol->function = arena_new(program->arena, struct function);
	function->decl = decl;
	function->loc = decl->loc;
	function->body = node_clone(program->arena, decl->body);
	vec_each(param, &decl->params)
		var_create(program, VAR_PARAM, param.name, param.loc, &function->vars);
	vec_push(program->arena, &program->functions, function);
	use_member(program, symbol->member);
	if (program->functions.n == MAX_FUNCTIONS + 1)
		diag_error(program->diag, decl->loc, "the script has more than %d functions",
			   MAX_FUNCTIONS);
	return function;
}

static struct var *find_global(struct binder *binder, const struct node *name)
{
	struct symbol *symbol;

	symbol = library_global(&binder->program->library, name->text, name->loc.source);
	if (!symbol)
		return NULL;
	/* No global of the user's can capture a local of one of our functions. */
	if (binder->function->decl && is_in(name->loc, ORIGIN_SYSTEM) &&
	    !is_in(symbol->global_decl->loc, ORIGIN_SYSTEM))
		return NULL;
	return use_global(binder->program, symbol);
}

static void bind_name(struct binder *binder, struct node *name)
{
	struct program *program = binder->program;

	name->var = table_get(&binder->locals, name->text) ?: find_global(binder, name);
	if (name->var)
		return;
	name->var = var_create(program, VAR_LOCAL, name->text, name->loc, &binder->function->vars);
	table_set(program->arena, &binder->locals, name->text, name->var);
}

/* Binds a name that only a global can have. what is "an array" or "a statistic". */
static void bind_global(struct binder *binder, struct node *name, const char *what)
{
	struct program *program = binder->program;
	struct suggestions near = { .wanted = name->text };
	const char *others;

	bind_name(binder, name);
	if (name->var->kind == VAR_GLOBAL)
		return;
	library_suggest(&program->library.globals, name->loc.source, &near);
	others = suggestions_text(&near, program->arena);
	/* One message for each variable: diagnostics drop a repeat at the same place. */
	diag_error(fault(binder), name->var->kind == VAR_PARAM ? name->loc : name->var->loc,
		   "'%s' is used as %s, which only a global can be", name->text, what);
	if (name->var->kind == VAR_PARAM)
		diag_help(program->diag,
			  "a parameter is a number or a string; use the global itself");
	else if (others)
		diag_help(program->diag, "%s If not, declare it: `global %s`", others, name->text);
	else
		diag_help(program->diag, "declare it at the top of the script: `global %s`",
			  name->text);
}

static void bind_keys(struct binder *binder, struct nodes *keys, bool slice)
{
	vec_each(key, keys)
		if (!slice || key->kind != NODE_ANY)
			bind(binder, key);
}

static void bind_element(struct binder *binder, struct node *element, bool slice)
{
	if (element->left->kind == NODE_NAME)
		bind_global(binder, element->left, "an array");
	else
		bind(binder, element->left);
	bind_keys(binder, &element->list, slice);
}

static bool is_element(const struct node *node)
{
	return node->kind == NODE_INDEX && node->left->kind == NODE_NAME;
}

static void bind_statistic(struct binder *binder, struct node *node)
{
	if (node->kind == NODE_NAME) {
		bind_global(binder, node, "a statistic");
	} else if (is_element(node)) {
		bind_element(binder, node, false);
	} else {
		diag_error(fault(binder), node->loc, "this is not a statistic");
		diag_help(binder->program->diag,
			  "a statistic is a global, or an element of one, that `<<<` adds to");
	}
}

/* Whether this names memory of the probed code. */
static bool is_target_place(const struct node *node)
{
	while (node->kind == NODE_INDEX)
		node = node->left;
	return node->kind == NODE_TARGET || node->kind == NODE_MEMBER ||
	       node_is_at(node, AT_CAST) || node_is_at(node, AT_VAR);
}

static void bind_assignment(struct binder *binder, struct node *node)
{
	struct node *left = node->left;

	if (node->op == OP_SAMPLE) {
		bind_statistic(binder, left);
	} else if (left->kind == NODE_NAME || is_element(left) || is_target_place(left)) {
		bind(binder, left);
	} else {
		diag_error(fault(binder), node->loc,
			   "only a variable or an array's element can be assigned to");
		if (node->kind == NODE_ASSIGN && node->op == OP_NONE)
			diag_help(binder->program->diag, "to compare, write '=='");
	}
	bind(binder, node->right);
}

static void bind_callee(struct binder *binder, struct node *call, struct symbol *symbol)
{
	call->function = use_function(binder->program, symbol);
	if (call->function->first_caller)
		return;
	call->function->first_caller = binder->function;
	call->function->first_call = call->loc;
}

static void explain_unknown_call(struct program *program, const struct node *call)
{
	const struct symbol *symbol = table_get(&program->library.functions, call->text);
	struct suggestions near = { .wanted = call->text };
	const struct symbol *hidden = NULL;
	STRBUF(forms);

	for (; symbol; symbol = symbol->next) {
		if (!symbol_is_visible(symbol, call->loc.source)) {
			hidden = symbol;
			continue;
		}
		strbuf_addf(&forms, "%s%s(", forms.len ? " or " : "", call->text);
		vec_each(param, &symbol->function_decl->params)
			strbuf_addf(&forms, "%s%s", param_index ? ", " : "", param.name);
		strbuf_addc(&forms, ')');
	}
	if (forms.len) {
		diag_error(program->diag, call->loc, "'%s' does not take %u argument%s", call->text,
			   call->list.n, call->list.n == 1 ? "" : "s");
		diag_help(program->diag, "it is called as %s", forms.data);
	} else if (hidden) {
		diag_error(program->diag, call->loc, "the function '%s' is private to %s",
			   call->text, basename(hidden->member->unit->source->name));
	} else {
		library_suggest(&program->library.functions, call->loc.source, &near);
		suggest_prints(&near);
		diag_error(program->diag, call->loc, "unknown function '%s'", call->text);
		diag_help(program->diag, "%s",
			  suggestions_text(&near, program->arena) ?:
				  "define it, or name the folder of its tapset with -I");
	}
}

static void bind_call(struct binder *binder, struct node *call)
{
	struct program *program = binder->program;
	const struct primitive *primitive = primitive_find(call->text);
	const struct print *print = print_find(call->text);
	struct symbol *symbol;

	vec_each(arg, &call->list)
		bind(binder, arg);
	if (print) {
		binder->faulty = !bind_print(program->diag, call, print);
		return;
	}
	symbol = library_function(&program->library, call->text, call->list.n, call->loc.source,
				  NULL);
	if (primitive && primitive->n_params == call->list.n &&
	    (!symbol || is_in(call->loc, ORIGIN_SYSTEM))) {
		call->kind = NODE_PRIMITIVE;
		call->primitive = primitive;
	} else if (symbol) {
		bind_callee(binder, call, symbol);
	} else if (fault(binder)->errors <= MAX_DIAGNOSTICS) {
		explain_unknown_call(program, call);
	}
}

/* `next` in a function becomes `return NEXT_OVERLOAD(the arguments as they were passed)`. */
static void bind_next(struct binder *binder, struct node *next)
{
	struct program *program = binder->program;
	struct function *function = binder->function;
	const struct function_decl *decl = function->decl;
	struct symbol *symbol;
	struct node *call;

	if (!decl)
		return;
	symbol = library_function(&program->library, decl->name, decl->params.n, decl->loc.source,
				  decl);
	if (!symbol)
		return;
	call = node_create(program->arena, NODE_CALL, next->loc);
	call->text = decl->name;
	bind_callee(binder, call, symbol);
	vec_each(param, &decl->params) {
		if (param_index == binder->arguments.n)
			vec_push(program->arena, &binder->arguments,
				 var_create(program, VAR_LOCAL,
					    arena_printf(program->arena, "__passed_%s", param.name),
					    param.loc, &function->vars));
		vec_push(program->arena, &call->list,
			 node_of_var(program, next->loc, binder->arguments.v[param_index]));
	}
	next->kind = NODE_RETURN;
	next->left = call;
}

static void bind_loop_body(struct binder *binder, struct node *body)
{
	binder->loops++;
	bind(binder, body);
	binder->loops--;
}

static void bind_foreach(struct binder *binder, struct node *loop)
{
	if (loop->array->kind == NODE_NAME)
		bind_global(binder, loop->array, "an array");
	else if (is_element(loop->array))
		bind_element(binder, loop->array, true);
	else
		bind(binder, loop->array);
	bind_keys(binder, &loop->list, false);
	bind(binder, loop->value);
	bind(binder, loop->limit);
	if (++binder->foreach_depth == MAX_FOREACH_DEPTH + 1)
		diag_error(fault(binder), loop->loc, "foreach loops are nested more than %d deep",
			   MAX_FOREACH_DEPTH);
	bind_loop_body(binder, loop->body);
	binder->foreach_depth--;
}

static void bind_delete(struct binder *binder, struct node *node)
{
	if (is_element(node->left))
		bind_element(binder, node->left, true);
	else if (node->left->kind == NODE_NAME)
		bind_name(binder, node->left);
	else
		diag_error(fault(binder), node->loc,
			   "only a variable, an array or its elements can be deleted");
}

static void bind_embedded(struct binder *binder, struct node *code)
{
	embedded_prepare(binder->program, code);
	vec_each(name, &code->list)
		bind_name(binder, name);
	vec_each(use, &code->left->list) {
		struct node *name = use->left ?: use;

		name->var = find_global(binder, name);
		if (name->var)
			continue;
		diag_error(fault(binder), code->loc, "a pragma names '%s', which is not a global",
			   name->text);
		diag_help(binder->program->diag, "declare it: `global %s`", name->text);
	}
}

static void bind_children(struct binder *binder, struct node *node)
{
	node_each_child(slot, node)
		bind(binder, *slot);
}

static void bind_operator(struct binder *binder, struct node *node)
{
	switch (node->at) {
	case AT_CONST:
		if (embedded_from_const(binder->program, node))
			bind_embedded(binder, node);
		else
			fault(binder);
		break;
	case AT_ROW:
	case AT_REPORT:
		if (bind_row(binder->program, node))
			bind_children(binder, node);
		else
			fault(binder);
		break;
	case AT_STACK:
	case AT_USTACK:
		diag_error(fault(binder), node->loc, "@%s can only be a value of @row",
			   at_spelling(node->at));
		diag_help(binder->program->diag, "%sbacktrace() gives the stack as a string",
			  node->at == AT_USTACK ? "u" : "");
		break;
	default:
		vec_each(arg, &node->list) {
			if (!arg_index && at_reads_statistic(node->at))
				bind_statistic(binder, arg);
			else
				bind(binder, arg);
		}
	}
}

static void bind_kind(struct binder *binder, struct node *node)
{
	struct diag *diag = binder->program->diag;

	switch (node->kind) {
	case NODE_NAME:
		bind_name(binder, node);
		break;
	case NODE_ANY:
		diag_error(fault(binder), node->loc,
			   "'*' stands for any key only in foreach, delete and in");
		break;
	case NODE_INDEX:
		bind_element(binder, node, false);
		break;
	case NODE_IN:
		if (node->left->kind == NODE_NAME)
			bind_global(binder, node->left, "an array");
		else
			diag_error(fault(binder), node->left->loc,
				   "the name of an array must follow 'in'");
		bind_keys(binder, &node->list, true);
		break;
	case NODE_ASSIGN:
	case NODE_STEP:
		bind_assignment(binder, node);
		break;
	case NODE_CALL:
		bind_call(binder, node);
		break;
	case NODE_EMBEDDED:
		bind_embedded(binder, node);
		break;
	case NODE_AT:
		bind_operator(binder, node);
		break;
	case NODE_FOR:
		bind(binder, node->init);
		bind(binder, node->test);
		bind(binder, node->step);
		bind_loop_body(binder, node->body);
		break;
	case NODE_FOREACH:
		bind_foreach(binder, node);
		break;
	case NODE_BREAK:
	case NODE_CONTINUE:
		if (binder->loops)
			break;
		diag_error(fault(binder), node->loc, "'%s' is not inside a loop",
			   node->kind == NODE_BREAK ? "break" : "continue");
		diag_help(diag, "'next' leaves a probe's handler, and 'return' a function");
		break;
	case NODE_NEXT:
		bind_next(binder, node);
		break;
	case NODE_RETURN:
		if (!binder->function->decl) {
			diag_error(fault(binder), node->loc, "'return' is not inside a function");
			diag_help(diag, "'next' leaves a probe's handler");
		}
		bind(binder, node->left);
		break;
	case NODE_DELETE:
		bind_delete(binder, node);
		break;
	default:
		bind_children(binder, node);
	}
}

/* A node that is at fault itself, not just through a child, is put out of the next pass's way. */
static void bind(struct binder *binder, struct node *node)
{
	bool outer_faulty = binder->faulty;

	if (!node)
		return;
	binder->faulty = false;
	bind_kind(binder, node);
	if (binder->faulty)
		*node = (struct node){ .kind = NODE_INVALID, .loc = node->loc };
	binder->faulty = outer_faulty;
}

static void bind_params(struct binder *binder)
{
	struct program *program = binder->program;

	vec_each(param, &binder->function->vars) {
		if (table_get(&binder->locals, param->name))
			diag_error(program->diag, param->loc, "two parameters are named '%s'",
				   param->name);
		if (param_index == MAX_PARAMS)
			diag_error(program->diag, param->loc,
				   "a function can have at most %d parameters", MAX_PARAMS);
		table_set(program->arena, &binder->locals, param->name, param);
	}
}

static void bind_function(struct program *program, struct function *function)
{
	struct binder binder = { .program = program, .function = function };
	struct node *block;

	function->stage = STAGE_BOUND;
	bind_params(&binder);
	if (function->body && function->body->kind == NODE_EMBEDDED)
		embedded_prepare_body(program, function);
	bind(&binder, function->body);
	if (!binder.arguments.n)
		return;
	block = node_create(program->arena, NODE_BLOCK, function->loc);
	vec_each(copy, &binder.arguments) {
		struct node *param = node_of_var(program, copy->loc, function->vars.v[copy_index]);

		vec_push(program->arena, &block->list,
			 node_assignment(program, node_of_var(program, copy->loc, copy), param));
	}
	vec_push(program->arena, &block->list, function->body);
	function->body = block;
}

/* All of the script's own are checked, whether or not it uses them. */
static void use_script(struct program *program)
{
	table_each(entry, &program->library.globals)
		for (struct symbol *symbol = entry.value; symbol; symbol = symbol->next)
			if (is_in(symbol->global_decl->loc, ORIGIN_SCRIPT))
				use_global(program, symbol);
	table_each(entry, &program->library.functions)
		for (struct symbol *symbol = entry.value; symbol; symbol = symbol->next)
			if (is_in(symbol->function_decl->loc, ORIGIN_SCRIPT))
				use_function(program, symbol);
}

void bind_expression(struct program *program, struct function *function, struct node *node)
{
	bind(&(struct binder){ .program = program, .function = function }, node);
}

bool bind_names(struct program *program)
{
	uint32_t handlers = 0, functions = 0;
	bool any = false;

	use_script(program);
	while (program->functions.n <= MAX_FUNCTIONS) {
		struct function *function;

		expand_probes(program);
		if (handlers < program->handlers.n)
			function = &program->handlers.v[handlers++]->function;
		else if (functions < program->functions.n)
			function = program->functions.v[functions++];
		else
			break;
		if (function->stage != STAGE_PARSED)
			continue;
		bind_function(program, function);
		any = true;
	}
	return any;
}
