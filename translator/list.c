// SPDX-License-Identifier: GPL-2.0
/* What -l and -L print. */
#include "translator/passes.h"

/* What the aliases provide. A name that starts with an underscore is their own business. */
static const char *alias_variables(struct program *program, const struct handler *handler)
{
	STRBUF(text);

	vec_each(var, &handler->function.vars)
		if (var->name[0] != '_')
			strbuf_addf(&text, " %s:%s", var->name, type_name(var->type));
	return strbuf_copy(&text, program->arena);
}

static void add_lines(struct program *program, const struct handler *handler, struct strings *lines)
{
	const char *variables = alias_variables(program, handler);
	struct arena *arena = program->arena;

	if (handler->name) {
		vec_push(arena, lines, arena_printf(arena, "%s%s", handler->name, variables));
		return;
	}
	vec_each(site, &handler->sites)
		vec_push(arena, lines, site->point);
}

void list_points(struct program *program, struct strbuf *out)
{
	struct strings lines = {};
	const char *last = "";

	vec_each(handler, &program->handlers)
		if (is_in(handler->function.loc, ORIGIN_SCRIPT))
			add_lines(program, handler, &lines);
	vec_sort(&lines, compare_strings);
	vec_each(line, &lines) {
		if (!streq(line, last))
			strbuf_addf(out, "%s\n", line);
		last = line;
	}
}
