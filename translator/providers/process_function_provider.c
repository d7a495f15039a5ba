// SPDX-License-Identifier: GPL-2.0
/* Functions and statements of programs and their libraries, which run on uprobes. */
#include <inttypes.h>

#include "translator/providers/function_sites.h"

static struct object *open_program(struct function_query *query, struct failure *why)
{
	const struct node *arg = point_component(query->point, "process")->arg;
	const struct provider_env *env = query->env;

	if (arg && arg->kind == NODE_STRING)
		return debuginfo_program(env->debuginfo, arg->text, env->pid, why);
	if (arg && (arg->number <= 0 || arg->number > INT32_MAX)) {
		failure_set(why, "there is no process %" PRId64, arg->number);
		return NULL;
	}
	query->pid = arg ? arg->number : 0;
	if (query->pid || env->pid)
		return debuginfo_process(env->debuginfo, query->pid ?: env->pid, why);
	if (env->program)
		return debuginfo_program(env->debuginfo, env->program, 0, why);
	failure_set(why,
		    "'process' without a path or a pid stands for the target, but there is none");
	failure_set_remedy(why, "give one with -c or -x, or write process(\"PATH\")");
	return NULL;
}

static int find_libraries(const struct function_query *query, struct object *program,
			  const char *pattern, struct objects *libraries, struct failure *why)
{
	return object_libraries(program, query->pid ?: query->env->pid, pattern, libraries, why);
}

static const char *hint_library(const struct function_query *query, struct object *program)
{
	const char *name = function_query_name(query);
	struct objects libraries = {};
	struct failure ignored;

	if (!name || query->refusal || find_libraries(query, program, "*", &libraries, &ignored))
		return NULL;
	vec_each(library, &libraries) {
		const struct symtab_entry *symbol = symtab_find(object_symtab(library), name);

		if (symbol ? symbol->exported && symtab_is_code(symbol) :
			     object_defines(library, name))
			return arena_printf(query->env->arena,
					    "it is in a library: put .%s before .%s",
					    component_text(query->env->arena, "library",
							   basename(library->name)),
					    query->where->name);
	}
	return NULL;
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct component *library = point_component(point, "library");
	struct function_query query = {
		.env = env,
		.point = point,
		.sites = sites,
		.any_object = library && is_glob(library->arg->text),
	};
	struct object *program = open_program(&query, why);
	struct objects objects = {};
	const char *head;

	if (!program || function_query_parse(&query, why))
		return -1;
	if (!library)
		vec_push(env->arena, &objects, program);
	else if (find_libraries(&query, program, library->arg->text, &objects, why))
		return -1;
	head = query.pid ? arena_printf(env->arena, "process(%d)", query.pid) :
			   component_text(env->arena, "process", program->name);
	vec_each(object, &objects) {
		const char *whole =
			!library ?
				head :
				arena_printf(env->arena, "%s.%s", head,
					     component_text(env->arena, "library", object->name));

		if (function_query_add(&query, object, whole, why))
			return -1;
	}
	if (query.added)
		return 0;
	return function_query_fail(&query, objects.n == 1 ? objects.v[0] : NULL,
				   hint_library(&query, program), why);
}

static const char *const forms[] = {
	FUNCTION_FORMS("{process,process(S),process(N)}{.library(S),}"),
	NULL,
};

const struct provider process_function_provider = {
	.forms = forms,
	.kernel_only = true,
	.hot = true,
	.resolve = resolve,
};
