// SPDX-License-Identifier: GPL-2.0
/* A global that the script changes but never reads is shown when the run ends. */
#include "translator/passes.h"

static const struct print show = { .name = "print", .shows_global = true };

static struct node *show_value(struct program *program, struct node *value)
{
	struct node *print = node_create(program->arena, NODE_PRINT, value->loc);

	print->print = &show;
	print->text = "";
	vec_push(program->arena, &print->list, value);
	return node_wrap(program, NODE_EVAL, print);
}

/* `foreach ([keys] in array-) print(array[keys])` */
static struct node *show_array(struct program *program, struct function *function, struct var *var)
{
	struct arena *arena = program->arena;
	struct node *loop = node_create(arena, NODE_FOREACH, var->loc);
	struct node *element = node_wrap(program, NODE_INDEX, node_of_var(program, var->loc, var));

	element->type = var->type;
	for (uint32_t i = 0; i < var->n_keys; i++) {
		struct var *key = var_create(program, VAR_LOCAL, arena_printf(arena, "key%u", i),
					     var->loc, &function->vars);

		key->type = var->keys[i];
		vec_push(arena, &loop->list, node_of_var(program, var->loc, key));
		vec_push(arena, &element->list, node_of_var(program, var->loc, key));
	}
	loop->array = node_of_var(program, var->loc, var);
	loop->sort = arena_new(arena, struct sort);
	*loop->sort = (struct sort){ .key = SORT_BY_VALUE, .descending = true };
	loop->body = show_value(program, element);
	return loop;
}

struct function *add_last_handler(struct program *program, struct loc loc)
{
	struct handler *handler = handler_create(program, loc, NULL);
	struct site *site = arena_new(program->arena, struct site);

	*site = (struct site){ .source = SONDE_SOURCE_END, .point = "end" };
	vec_push(program->arena, &handler->sites, site);
	handler->provider = &lifecycle_provider;
	return &handler->function;
}

static void add_display(struct program *program, struct var *var)
{
	struct function *function = add_last_handler(program, var->loc);

	function->body = var->is_array ? show_array(program, function, var) :
					 show_value(program, node_of_var(program, var->loc, var));
}

void display_unread_globals(struct program *program)
{
	if (program->options->no_global_display)
		return;
	vec_each(var, &program->globals)
		if (is_in(var->loc, ORIGIN_SCRIPT) && var->changes && !var->reads)
			add_display(program, var);
}
