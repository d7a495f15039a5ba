// SPDX-License-Identifier: GPL-2.0
/* @entry(...) is computed by a second handler when the function is called, and travels with it. */
#include "translator/passes.h"

/* Room for this is set aside for every call that may be unfinished. */
#define MAX_SAVED_BYTES 65536

struct splitter {
	struct program *program;
	struct handler *handler; /* NULL in a function */
};

static bool is_return_probe(const struct handler *handler)
{
	vec_each(site, &handler->sites)
		if (!(site->flags & SONDE_SITE_RETURN))
			return false;
	return true;
}

static bool refuse_locals(struct node *node, void *context)
{
	struct diag *diag = context;

	while (node_is_at(node, AT_ENTRY))
		*node = *node->list.v[0];
	if (node->kind == NODE_NAME && node->var->kind != VAR_GLOBAL) {
		diag_error(diag, node->loc, "'%s' does not exist yet when @entry is computed",
			   node->text);
		diag_help(diag, "@entry can use globals, functions and $variables");
	}
	return true;
}

struct handler *entry_handler(struct program *program, struct handler *handler)
{
	struct loc loc = handler->function.loc;

	if (!handler->entry) {
		handler->entry =
			handler_create(program, loc, node_create(program->arena, NODE_BLOCK, loc));
		handler->entry->provider = handler->provider;
		handler->entry->exit = handler;
	}
	return handler->entry;
}

static bool split(struct node *node, void *context)
{
	struct splitter *splitter = context;
	struct program *program = splitter->program;
	struct handler *handler = splitter->handler;
	struct node *value;
	struct var *saved;

	if (!node_is_at(node, AT_ENTRY))
		return true;
	if (!handler || !is_return_probe(handler)) {
		diag_error(program->diag, node->loc, "@entry works only in a .return probe");
		diag_help(program->diag,
			  handler ? "add .return to the probe point, or leave out @entry" :
				    "use it in the probe, and pass the value to this function");
		return false;
	}
	value = node->list.v[0];
	node_walk(value, refuse_locals, program->diag);
	saved = var_create(program, VAR_SAVED, "entry", node->loc, &handler->saved);
	saved->type = node->type;
	*node = *node_of_var(program, node->loc, saved);
	vec_push(program->arena, &entry_handler(program, handler)->function.body->list,
		 node_assignment(program, node_of_var(program, node->loc, saved), value));
	return false;
}

/* `if (test) ; else { __skip_return(); next }` */
struct node *skip_return_unless(struct program *program, const struct node *test)
{
	struct node *branch = node_create(program->arena, NODE_IF, test->loc);
	struct node *skip = node_create(program->arena, NODE_PRIMITIVE, test->loc);

	skip->text = "__skip_return";
	skip->primitive = primitive_find(skip->text);
	skip->type = TYPE_VOID;
	branch->cond = node_clone(program->arena, test);
	branch->then = node_create(program->arena, NODE_BLOCK, test->loc);
	branch->otherwise = node_create(program->arena, NODE_BLOCK, test->loc);
	vec_push(program->arena, &branch->otherwise->list, node_wrap(program, NODE_EVAL, skip));
	vec_push(program->arena, &branch->otherwise->list,
		 node_create(program->arena, NODE_NEXT, test->loc));
	return branch;
}

static bool is_filter(const struct node *statement)
{
	return statement->kind == NODE_IF && statement->number == IF_FILTERS_HITS;
}

/*
 * A call that a probe is not for must not have its @entry values computed. A condition may come
 * true before the return, so it counts at the call only if computing them would show.
 */
static void split_handler(struct program *program, struct handler *handler)
{
	struct splitter splitter = { program, handler };
	struct node *body = handler->function.body, *entry;
	struct nodes conditions = {};

	for (uint32_t i = 0;
	     body->kind == NODE_BLOCK && i < body->list.n && is_filter(body->list.v[i]); i++) {
		struct node *filter = body->list.v[i];
		uint32_t n_saved = handler->saved.n;

		node_walk(filter->cond, split, &splitter);
		if (handler->saved.n == n_saved)
			vec_push(program->arena, &conditions, filter->cond);
		else
			vec_push(program->arena, &handler->entry->function.body->list,
				 skip_return_unless(program, filter->cond));
	}
	node_walk(body, split, &splitter);
	entry = handler->entry ? handler->entry->function.body : NULL;
	if (!entry || !(node_effects(entry) & ~(EFFECT_SETS_LOCAL | EFFECT_USES_GLOBAL)))
		return;
	vec_each(condition, &conditions) {
		struct node *block = node_create(program->arena, NODE_BLOCK, entry->loc);

		vec_push(program->arena, &block->list, skip_return_unless(program, condition));
		vec_push(program->arena, &block->list, handler->entry->function.body);
		handler->entry->function.body = block;
	}
}

size_t saved_size(const struct program *program, const struct handler *handler)
{
	size_t size = 0;

	vec_each(var, &(handler->exit ?: handler)->saved)
		size += var->type == TYPE_STRING ? string_room(program) : sizeof(int64_t);
	return size;
}

void split_entry_values(struct program *program)
{
	vec_each(function, &program->functions)
		node_walk(function->body, split, &(struct splitter){ program, NULL });
	vec_each(handler, &program->handlers) {
		split_handler(program, handler);
		if (handler->entry && saved_size(program, handler) > MAX_SAVED_BYTES) {
			diag_error(program->diag, handler->function.loc,
				   "this probe's @entry values take more than %d bytes",
				   MAX_SAVED_BYTES);
			diag_help(program->diag, "save fewer strings, or lower -DMAXSTRINGLEN");
		}
	}
}
