// SPDX-License-Identifier: GPL-2.0
#include "translator/program.h"

struct var *var_create(struct program *program, enum var_kind kind, const char *name,
		       struct loc loc, struct vars *owner)
{
	struct var *var = arena_new(program->arena, struct var);

	var->kind = kind;
	var->name = name;
	var->loc = loc;
	var->index = owner->n;
	vec_push(program->arena, owner, var);
	return var;
}

struct handler *handler_create(struct program *program, struct loc loc, struct node *body)
{
	struct handler *handler = arena_new(program->arena, struct handler);

	handler->function.loc = loc;
	handler->function.body = body;
	handler->function.result = TYPE_VOID;
	vec_push(program->arena, &program->handlers, handler);
	return handler;
}

struct node *node_of_var(struct program *program, struct loc loc, struct var *var)
{
	struct node *node = node_create(program->arena, NODE_NAME, loc);

	node->text = var->name;
	node->var = var;
	node->type = var->type;
	return node;
}

struct node *node_wrap(struct program *program, enum node_kind kind, struct node *left)
{
	struct node *node = node_create(program->arena, kind, left->loc);

	node->left = left;
	return node;
}

struct node *node_assignment(struct program *program, struct node *left, struct node *right)
{
	struct node *assign = node_wrap(program, NODE_ASSIGN, left);

	assign->right = right;
	assign->type = left->type;
	return node_wrap(program, NODE_EVAL, assign);
}

struct var *node_var(const struct node *node)
{
	if (node->kind == NODE_INDEX)
		node = node->left;
	return node->kind == NODE_NAME ? node->var : NULL;
}

void program_each_body(struct program *program,
		       void (*visit)(struct program *program, struct function *function))
{
	vec_each(function, &program->functions)
		if (function->body)
			visit(program, function);
	vec_each(handler, &program->handlers)
		visit(program, &handler->function);
}

void program_refuse(struct program *program, struct loc loc, uint64_t needs, const char *what)
{
	const struct failure *blocker = program->options->passed_over;
	const char *able = backends_that_can(program->arena, needs);
	bool guest_helps = first_backend_that_can(needs | SONDE_CAN_RUN_IN_GUEST);

	program->env.lacks |= needs;
	if (!blocker) {
		diag_error(program->diag, loc, "%s needs the %s runtime", what, able);
		diag_help(program->diag, "leave out --runtime=%s%s",
			  program->options->backend->name,
			  guest_helps ? ", or run in a guest with --vm" : "");
		return;
	}
	diag_error(program->diag, loc, "%s needs the %s runtime, but %s", what, able,
		   blocker->cause);
	if (blocker->remedy[0])
		diag_help(program->diag, "%s", blocker->remedy);
	if (guest_helps && !strstr(blocker->remedy, "--vm"))
		diag_help(program->diag, "--vm runs the script in a throw-away guest");
}

void program_needs_guru(struct program *program, struct loc loc, const char *name)
{
	diag_error(program->diag, loc, "'%s' can harm the system, and needs -g", name);
	diag_help(program->diag, "run with -g if that is what you want");
}
