// SPDX-License-Identifier: GPL-2.0
/* What -p2 prints: the program as it will be compiled. */
#include "lang/unparse.h"
#include "translator/passes.h"

static const char *const lockings[] = {
	[LOCKING_NONE] = "needs no lock",
	[LOCKING_SHARDS] = "sharded by CPU",
	[LOCKING_CPUS] = "read under each CPU's lock",
	[LOCKING_OWN] = "has its own lock",
};

static void dump_global(struct strbuf *out, const struct var *var)
{
	strbuf_addf(out, "%s:%s", var->name, type_name(var->type));
	for (uint32_t i = 0; i < var->n_keys; i++)
		strbuf_addf(out, "%s%s", i ? ", " : " [", type_name(var->keys[i]));
	strbuf_addf(out, "%s # %s\n", var->is_array ? "]" : "", lockings[var->locking]);
}

static bool restore_call(struct node *node, void *arena)
{
	struct nodes args = {};

	if (node->kind == NODE_PRINT && node->print->named)
		restore_row(arena, node);
	if (node->kind != NODE_PRINT)
		return true;
	if (node->print->formatted || node->print->delimited)
		vec_push(arena, &args, node_string(arena, node->loc, node->text));
	vec_each(arg, &node->list)
		vec_push(arena, &args, arg);
	*node = (struct node){ .kind = NODE_CALL, .text = node->print->name, .list = args };
	return true;
}

static void dump_body(struct arena *arena, struct strbuf *out, const struct function *function)
{
	struct node *body = node_clone(arena, function->body);

	node_walk(body, restore_call, arena);
	vec_each(var, &function->vars)
		if (var->kind == VAR_LOCAL && (var->reads || var->changes))
			strbuf_addf(out, "# local %s:%s\n", var->name, type_name(var->type));
	unparse_node(out, body);
	strbuf_addc(out, '\n');
}

static void dump_function(struct arena *arena, struct strbuf *out, const struct function *function)
{
	strbuf_addf(out, "%s:%s(", function->decl->name, type_name(function->result));
	vec_each(param, &function->decl->params)
		strbuf_addf(out, "%s%s:%s", param_index ? ", " : "", param.name,
			    type_name(function->vars.v[param_index]->type));
	strbuf_adds(out, ")\n");
	if (function->body)
		dump_body(arena, out, function);
	else
		strbuf_addf(out, "# in the console, from %s\n", function->decl->library);
}

static void dump_handler(struct arena *arena, struct strbuf *out, const struct handler *handler)
{
	vec_each(site, &handler->sites)
		strbuf_addf(out, "%s%s%s\n", site->point, handler->name ? " # as " : "",
			    handler->name ?: "");
	if (handler->entry) {
		strbuf_adds(out, "# at the call\n");
		dump_body(arena, out, &handler->entry->function);
		strbuf_adds(out, "# at the return\n");
	}
	dump_body(arena, out, &handler->function);
}

void program_print_elaborated(const struct program *program, struct strbuf *out)
{
	strbuf_adds(out, "# globals\n");
	vec_each(var, &program->globals)
		dump_global(out, var);
	strbuf_adds(out, "# functions\n");
	vec_each(function, &program->functions)
		dump_function(program->arena, out, function);
	strbuf_adds(out, "# probes\n");
	vec_each(handler, &program->handlers)
		if (!handler->exit)
			dump_handler(program->arena, out, handler);
}
