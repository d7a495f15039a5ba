// SPDX-License-Identifier: GPL-2.0
/* What --dump-functions and its kin print. */
#include "lang/unparse.h"
#include "translator/foreign.h"
#include "translator/passes.h"
#include "translator/syscall_aliases.h"

static void list_types(struct program *program, struct strings *lines)
{
	struct points forms = {};

	provider_forms(program, &forms);
	vec_each(form, &forms) {
		STRBUF(line);

		vec_each(component, &form->components) {
			strbuf_addf(&line, "%s%s", component_index ? "." : "", component.name);
			if (component.arg)
				strbuf_adds(&line, component.arg->kind == NODE_STRING ? "(string)" :
											"(number)");
		}
		if (line.data[0] != '_')
			vec_push(program->arena, lines, strbuf_copy(&line, program->arena));
	}
}

static const char *describe_alias(struct arena *arena, const struct alias *alias)
{
	STRBUF(line);

	unparse_point(&line, alias->name);
	strbuf_adds(&line, alias->decl->body ? " = " : " += ");
	vec_each(point, &alias->decl->points) {
		strbuf_adds(&line, point_index ? ", " : "");
		unparse_point(&line, point);
		strbuf_adds(&line, point->sufficient ? "!" : point->optional ? "?" : "");
	}
	return strbuf_copy(&line, arena);
}

static void list_aliases(struct program *program, struct strings *lines)
{
	syscall_aliases_load(program, NULL);
	table_each(entry, &program->library.aliases)
		for (const struct alias *alias = entry.value; alias; alias = alias->next)
			if (entry.key[0] != '_')
				vec_push(program->arena, lines,
					 describe_alias(program->arena, alias));
}

static const char *declared_type(enum type type)
{
	if (type == TYPE_UNKNOWN || type == TYPE_VOID)
		return "unknown";
	return type == TYPE_STRING ? "string" : "long";
}

static const char *describe_function(struct arena *arena, const struct function_decl *decl)
{
	STRBUF(line);

	strbuf_addf(&line, "%s:%s (", decl->name, declared_type(decl->result));
	vec_each(param, &decl->params)
		strbuf_addf(&line, "%s%s:%s", param_index ? ", " : "", param.name,
			    declared_type(param.type));
	strbuf_addc(&line, ')');
	return strbuf_copy(&line, arena);
}

static void list_functions(struct program *program, struct strings *lines)
{
	table_each(entry, &program->library.functions)
		for (const struct symbol *symbol = entry.value; symbol; symbol = symbol->next)
			if (!symbol->private && entry.key[0] != '_')
				vec_push(program->arena, lines,
					 describe_function(program->arena, symbol->function_decl));
}

int program_list_inventory(struct program *program, enum inventory inventory, struct strbuf *out)
{
	static void (*const listers[])(struct program * program, struct strings * lines) = {
		[INVENTORY_PROBE_TYPES] = list_types,
		[INVENTORY_ALIASES] = list_aliases,
		[INVENTORY_FUNCTIONS] = list_functions,
	};
	struct strings lines = {};

	library_load(&program->library, &program->lang);
	foreign_add_all(program);
	listers[inventory](program, &lines);
	vec_sort(&lines, compare_strings);
	vec_each(line, &lines)
		if (!line_index || !streq(line, lines.v[line_index - 1]))
			strbuf_addf(out, "%s\n", line);
	return program->diag->errors ? -1 : 0;
}
