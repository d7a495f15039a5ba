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

static const char *line(struct program *program, const char *start, const struct site *site)
{
	STRBUF(text);

	strbuf_adds(&text, start);
	if (site)
		list_site_variables(program, site, &text);
	return strbuf_copy(&text, program->arena);
}

static void add_lines(struct program *program, const struct handler *handler, struct strings *lines)
{
	bool variables = handler->function.stage != STAGE_PARSED;
	struct arena *arena = program->arena;
	const char *start;

	if (!handler->name) {
		vec_each(site, &handler->sites)
			vec_push(arena, lines,
				 variables ? line(program, site->point, site) : site->point);
		return;
	}
	start = arena_printf(arena, "%s%s", handler->name, alias_variables(program, handler));
	vec_push(arena, lines,
		 line(program, start, variables && handler->sites.n ? handler->sites.v[0] : NULL));
}

void list_points(struct program *program, struct strbuf *out)
{
	struct strings lines = {};
	const char *last = "";

	vec_each(handler, &program->handlers)
		if (is_in(handler->function.loc, ORIGIN_SCRIPT))
			add_lines(program, handler, &lines);
	vec_sort(&lines, compare_strings);
	vec_each(text, &lines) {
		if (!streq(text, last))
			strbuf_addf(out, "%s\n", text);
		last = text;
	}
}
