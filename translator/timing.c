// SPDX-License-Identifier: GPL-2.0
/* -t: each handler adds its own time to a statistic, and an end handler reports them. */
#include "translator/passes.h"

struct stopwatch {
	struct program *program;
	struct loc loc;
	struct var *start, *times;
};

static struct node *make(const struct stopwatch *watch, enum node_kind kind)
{
	struct node *node = node_create(watch->program->arena, kind, watch->loc);

	node->type = TYPE_LONG;
	return node;
}

static struct node *now(const struct stopwatch *watch)
{
	struct node *node = make(watch, NODE_PRIMITIVE);

	node->text = "__cycles";
	node->primitive = primitive_find(node->text);
	return node;
}

/* `{ times <<< now - start; next }` */
static struct node *stop(const struct stopwatch *watch)
{
	struct program *program = watch->program;
	struct node *elapsed = make(watch, NODE_BINARY), *block = make(watch, NODE_BLOCK), *sample;

	elapsed->op = OP_SUB;
	elapsed->left = now(watch);
	elapsed->right = node_of_var(program, watch->loc, watch->start);
	sample = node_assignment(program, node_of_var(program, watch->loc, watch->times), elapsed);
	sample->left->op = OP_SAMPLE;
	vec_push(program->arena, &block->list, sample);
	vec_push(program->arena, &block->list, make(watch, NODE_NEXT));
	return block;
}

static bool stop_at_next(struct node *node, void *watch)
{
	if (node->kind != NODE_NEXT)
		return true;
	*node = *stop(watch);
	return false;
}

static struct node *extract(const struct stopwatch *watch, enum at at)
{
	struct node *node = make(watch, NODE_AT);

	node->at = at;
	vec_push(watch->program->arena, &node->list,
		 node_of_var(watch->program, watch->loc, watch->times));
	return node;
}

/* `if (@count(times)) printf(...)` */
static struct node *report(const struct stopwatch *watch, const struct handler *handler)
{
	static const struct print print = { .name = "printf", .formatted = true };
	static const enum at columns[] = { AT_COUNT, AT_MIN, AT_AVG, AT_MAX };
	struct node *line = make(watch, NODE_PRINT), *test = make(watch, NODE_IF);
	struct arena *arena = watch->program->arena;
	const char *name = handler->name ?: handler->sites.v[0]->point;

	if (!handler->name && handler->sites.n > 1)
		name = arena_printf(arena, "%s and %u more", name, handler->sites.n - 1);
	line->print = &print;
	line->text = "%s, hits: %d, cycles: %dmin/%davg/%dmax\n";
	vec_push(arena, &line->list, node_string(arena, watch->loc, name));
	line->list.v[0]->type = TYPE_STRING;
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		vec_push(arena, &line->list, extract(watch, columns[i]));
	test->cond = extract(watch, AT_COUNT);
	test->then = node_wrap(watch->program, NODE_EVAL, line);
	return test;
}

/* Returns the statement that reports on the handler. */
static struct node *time_handler(struct program *program, struct handler *handler)
{
	static const struct global_decl plain;
	struct function *function = &handler->function;
	struct stopwatch watch = { .program = program, .loc = function->loc };
	struct node *body = make(&watch, NODE_BLOCK);

	watch.start = var_create(program, VAR_LOCAL, "__start", watch.loc, &function->vars);
	watch.start->type = TYPE_LONG;
	watch.times = var_create(program, VAR_GLOBAL, "__times", watch.loc, &program->globals);
	watch.times->type = TYPE_STAT;
	watch.times->decl = &plain;
	node_walk(function->body, stop_at_next, &watch);
	vec_push(program->arena, &body->list,
		 node_assignment(program, node_of_var(program, watch.loc, watch.start),
				 now(&watch)));
	vec_push(program->arena, &body->list, function->body);
	vec_push(program->arena, &body->list, stop(&watch));
	function->body = body;
	return report(&watch, handler);
}

void add_timing(struct program *program)
{
	struct nodes reports = {};

	if (!program->options->timing)
		return;
	vec_each(handler, &program->handlers)
		if (is_in(handler->function.loc, ORIGIN_SCRIPT) && handler->sites.n)
			vec_push(program->arena, &reports, time_handler(program, handler));
	vec_each(statement, &reports)
		add_last_handler(program, statement->loc)->body = statement;
}
