// SPDX-License-Identifier: GPL-2.0
/* Which files a target maps is known only as it runs. This has the points wait for those. */
#include "debuginfo/program/program.h"
#include "runtime/abi/primitives.h"
#include "translator/providers/process_files.h"

/* Among many files, only one with a symbol of that name can have a function that is called. */
static const char *symbol_needed(const struct point *point, const char *pattern)
{
	const struct component *function = point_component(point, "function");

	if (!is_glob(pattern) || !function || function->arg->kind != NODE_STRING ||
	    strpbrk(function->arg->text, "@(") || point_component(point, "callee") ||
	    point_component(point, "callees"))
		return NULL;
	return point_component(point, "call") || point_component(point, "return") ?
		       function->arg->text :
		       NULL;
}

static void watch(struct provider_env *env, const struct point *point, const char *pattern,
		  const struct process_files *files)
{
	struct file_watch new = { .pattern = pattern,
				  .function = symbol_needed(point, pattern),
				  .is_for_libraries = point_component(point, "library") };

	vec_each(file, files)
		vec_push(env->arena, &new.known,
			 file_identity(env->arena, file.object->path, file.object->build_id));
	vec_push(env->arena, &env->watches, new);
	env->uses |= SONDE_USES_NEW_FILES;
}

/* Keeps the handler in the script, for the sites that a later file may bring. */
static void add_pending_site(struct provider_env *env, const struct point *point, bool is_optional,
			     struct sites *sites, const struct failure *lack)
{
	struct site *site = site_add(env, sites, point, SONDE_SOURCE_UPROBE);
	struct failure *undescribed = arena_new(env->arena, struct failure);

	site->flags = (point_component(point, "return") ? SONDE_SITE_RETURN : 0) |
		      (is_optional ? SONDE_SITE_OPTIONAL : 0);
	failure_set(undescribed, "no file is known yet to take its variables from: %s",
		    lack->cause);
	failure_set_remedy(undescribed, "name the file, as in process(\"PATH\")");
	site->undescribed = undescribed;
}

static int try_files(struct provider_env *env, const struct point *point, const char *programs,
		     struct process_files *files, struct sites *sites, process_resolve_fn *resolve,
		     struct failure *why)
{
	*files = (struct process_files){};
	return process_files_find(env, point, programs, files, why) ?:
		       resolve(env, point, files, sites, why);
}

static bool may_open_libraries(struct provider_env *env)
{
	struct objects objects = {};
	struct failure ignored;

	process_target_programs(env, "*", &objects);
	process_target_libraries(env, "*", &objects, &ignored);
	vec_each(object, &objects) {
		struct strings imports = {};

		find_imports(object, &imports);
		vec_each(name, &imports)
			if (streq(name, "dlopen") || streq(name, "dlmopen"))
				return true;
	}
	return false;
}

int process_resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		    process_resolve_fn *resolve, struct failure *why)
{
	const struct component *library = point_component(point, "library");
	const struct component *program = point_component(point, "program");
	const struct target_facts *target = env->target;
	const bool is_bare = !point_component(point, "process")->arg && !library && !program;
	const char *programs = program ? program->arg->text : NULL, *pattern;
	struct process_files files;
	struct failure second;
	int status;

	if (is_bare && target->pids.n > 1)
		programs = "*";
	status = try_files(env, point, programs, &files, sites, resolve, why);
	/* What a wrapper lacks is meant of the programs that it starts. */
	if (status && is_bare && target->is_wrapper && !sites->n) {
		programs = "*";
		status = try_files(env, point, programs, &files, sites, resolve, &second);
		if (status && !files.lack_match)
			*why = second;
	}
	if (!target->is_watched || (status && !files.lack_match))
		return status;
	env->uses |= SONDE_USES_REPLACED_FILES;
	pattern = library ? library->arg->text : programs;
	if (!pattern)
		return status;
	watch(env, point, pattern, &files);
	if (!status || env->is_optional)
		return status;
	if (!target->is_wrapper && !program && !(streq(pattern, "*") && target->pids.n > 1) &&
	    ((files.n && !streq(pattern, "*")) || !may_open_libraries(env)))
		return status;
	add_pending_site(env, point, !is_bare && streq(pattern, "*"), sites, why);
	return 0;
}
