// SPDX-License-Identifier: GPL-2.0
/* Rules that hold only for code that will run, and warnings about likely slips. */
#include "runtime/abi/primitives.h"
#include "translator/embedded.h"
#include "translator/passes.h"
#include "translator/regex.h"

#define MAX_CONSOLE_PARAMS 8

struct checker {
	struct program *program;
	struct function *function;
	const struct node *loop; /* the foreach whose body is being looked at */
};

static void refuse_change(const struct global_use *use, void *context)
{
	const struct checker *checker = context;
	struct diag *diag = checker->program->diag;

	if (use->var != node_var(checker->loop->array) || !(use->access & ACCESS_CHANGE))
		return;
	diag_error(diag, use->loc, "'%s' is changed while foreach goes through it", use->var->name);
	diag_help(diag, "note the keys in another array, and make the change after the loop");
	diag_note(diag, checker->loop->loc, "the loop is here");
}

static void check_foreach(struct checker *checker, struct node *loop)
{
	struct reach reach = {};

	if (node_is_histogram(loop->array)) {
		if (loop->sort)
			diag_error(checker->program->diag, loop->loc,
				   "a histogram's buckets cannot be sorted");
		return;
	}
	checker->loop = loop;
	find_reach(checker->program, loop->body, &reach);
	walk_global_uses(checker->program, &reach, refuse_change, checker);
}

static void compile_pattern(struct program *program, struct node *match)
{
	struct failure why;

	match->regex = table_get(&program->regexes, match->right->text);
	if (match->regex)
		return;
	match->regex = regex_compile(program->arena, match->right->text, &why);
	if (match->regex)
		table_set(program->arena, &program->regexes, match->right->text, match->regex);
	else
		diag_failure(program->diag, match->right->loc, &why);
}

static void check_console_function(struct program *program, const struct function_decl *decl)
{
	if (decl->params.n > MAX_CONSOLE_PARAMS)
		diag_error(program->diag, decl->loc,
			   "a console-side function can have at most %d parameters",
			   MAX_CONSOLE_PARAMS);
}

static bool check_node(struct node *node, void *context);

/* The console can only make a call whose result it alone needs. */
static void check_print(struct checker *checker, struct node *print)
{
	STRBUF(types);

	if (print->print->formatted)
		format_argument_types(print->text, &types);
	vec_each(arg, &print->list) {
		bool plain =
			!types.len || types.data[arg_index] == 'l' || types.data[arg_index] == 's';

		if (!node_is_console_call(arg) || print->print->to_string || !plain) {
			node_walk(arg, check_node, checker);
			continue;
		}
		check_console_function(checker->program, arg->function->decl);
		vec_each(inner, &arg->list)
			node_walk(inner, check_node, checker);
	}
}

/* What the user should be shown for something deep in our tapsets: the call that leads there. */
static struct loc users_place(struct checker *checker, struct loc loc, const char **name)
{
	struct function *function = checker->function;

	if (!function)
		return loc;
	for (; is_in(loc, ORIGIN_SYSTEM) && function->decl; function = function->first_caller) {
		*name = function->decl->name;
		loc = function->first_call;
	}
	return is_in(loc, ORIGIN_SYSTEM) ? function->loc : loc;
}

static uint64_t needs_of(const struct node *call)
{
	const struct node *is_user;

	if (!(call->primitive->flags & SONDE_EITHER_SPACE))
		return call->primitive->needs;
	is_user = call->list.v[call->list.n - 1];
	return is_user->kind == NODE_NUMBER && !is_user->number ? call->primitive->needs : 0;
}

static void check_primitive(struct checker *checker, const struct node *node)
{
	struct program *program = checker->program;
	const char *name = node->text;
	struct loc loc = users_place(checker, node->loc, &name);

	if (!program_can(program, needs_of(node)))
		program_refuse(program, loc, needs_of(node),
			       arena_printf(program->arena, "'%s'", name));
	if ((node->primitive->flags & SONDE_GURU) && !program->options->guru)
		program_needs_guru(program, loc, name);
}

/* A value that could not be lowered, and has turned out to be needed. */
static void check_invalid(struct checker *checker, struct node *node)
{
	struct program *program = checker->program;
	const char *name = NULL;
	struct loc loc = users_place(checker, node->loc, &name);

	if (program->options->skip_bad_variables) {
		node->kind = node->type == TYPE_STRING ? NODE_STRING : NODE_NUMBER;
		node->text = "";
		node->number = 0;
		return;
	}
	if (name)
		diag_error(program->diag, loc, "'%s' is not available: %s", name, node->text);
	else if (is_in(node->loc, ORIGIN_SYSTEM))
		diag_error(program->diag, loc, "a variable of this alias is not available: %s",
			   node->text);
	else
		diag_error(program->diag, loc, "%s", node->text);
	if (node->remedy[0])
		diag_help(program->diag, "%s", node->remedy);
}

static bool check_node(struct node *node, void *context)
{
	struct checker *checker = context;
	struct program *program = checker->program;

	switch (node->kind) {
	case NODE_FOREACH:
		check_foreach(checker, node);
		return true;
	case NODE_MATCH:
		compile_pattern(program, node);
		return true;
	case NODE_PRINT:
		check_print(checker, node);
		return false;
	case NODE_PRIMITIVE:
		check_primitive(checker, node);
		return true;
	case NODE_CALL:
		embedded_check_call(program, node);
		if (!node_is_console_call(node))
			return true;
		diag_error(program->diag, node->loc,
			   "'%s' runs in the console, so its result can only be printed",
			   node->text);
		diag_help(program->diag, "pass the call straight to print, println or printf");
		return true;
	case NODE_AT:
		if (at_reads_statistic(node->at) || node->at == AT_ENTRY)
			return true;
		diag_error(program->diag, node->loc, "@%s is not supported", at_spelling(node->at));
		return false;
	case NODE_EMBEDDED:
		embedded_check(program, node);
		return false;
	case NODE_INVALID:
		check_invalid(checker, node);
		return false;
	default:
		return true;
	}
}

static void check_function(struct program *program, struct function *function)
{
	node_walk(function->body, check_node, &(struct checker){ program, function, NULL });
}

void check_program(struct program *program)
{
	program_each_body(program, check_function);
}

static void warn_of_unset_locals(struct program *program, struct function *function)
{
	count_local_accesses(function);
	vec_each(var, &function->vars) {
		struct suggestions near = { .wanted = var->name };

		if (var->kind != VAR_LOCAL || var->changes || !var->reads ||
		    !is_in(var->loc, ORIGIN_SCRIPT))
			continue;
		diag_warning(program->diag, var->loc, "'%s' is never given a value", var->name);
		if (program->diag->dropping)
			continue;
		vec_each(other, &function->vars)
			if (other->changes || other->kind == VAR_PARAM)
				suggest(&near, other->name);
		library_suggest(&program->library.globals, var->loc.source, &near);
		diag_help(
			program->diag, "%s",
			suggestions_text(&near, program->arena) ?:
				"a variable is local to its probe or function unless declared global");
	}
}

void warn_of_slips(struct program *program)
{
	program_each_body(program, warn_of_unset_locals);
}
