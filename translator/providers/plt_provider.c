// SPDX-License-Identifier: GPL-2.0
/* The calls that a program or a library makes through its procedure linkage table. */
#include "debuginfo/cpu/abi.h"
#include "debuginfo/names.h"
#include "debuginfo/program/program.h"
#include "lib/suggest.h"
#include "translator/providers/process_returns.h"
#include "translator/providers/provider.h"

struct plt_query {
	struct provider_env *env;
	const char *name;
	bool returns;
	struct process_returns process_returns; /* of the file at hand */
	struct sites *sites;
	struct suggestions near;
	const char *refused, *refusal; /* the last match whose return cannot be probed */
};

static bool matches(const struct plt_query *query, const char *symbol, const char *function)
{
	return name_matches(query->name, symbol) || name_matches(query->name, function);
}

static int add_site(struct plt_query *query, const struct process_file *file,
		    const struct plt_entry *entry, struct failure *why)
{
	struct arena *arena = query->env->arena;
	const char *hazard = query->returns ? place_return_hazard(&entry->place) : NULL;
	const char *tail = arena_printf(arena, "%s%s", component_text(arena, "plt", entry->symbol),
					query->returns ? ".return" : "");
	struct site *site;

	if (!hazard && query->returns)
		hazard = process_returns_add_stub(&query->process_returns, entry->place.function);
	if (hazard) {
		query->refused = entry->place.function;
		query->refusal = hazard;
		return 0;
	}
	site = process_file_site(query->env, file, &entry->place, tail, why);
	if (!site)
		return -1;
	site->flags = (query->returns ? SONDE_SITE_RETURN : 0) |
		      (is_glob(query->name) ? SONDE_SITE_OPTIONAL : 0);
	/* Without a literal, one handler serves all stubs, and those of files that are mapped
	 * later. */
	if (streq(site->function, entry->symbol))
		vec_push(arena, &site->variables,
			 { .name = "$name", .code = "__ppfunc()", .is_string = true });
	else
		site_add_text(arena, site, "$name", entry->symbol);
	if (query->returns)
		vec_push(arena, &site->variables,
			 { .name = "return",
			   .code = arena_printf(
				   arena, "__register(%d)",
				   cpu_abi(entry->place.object->cpu)->result_register) });
	vec_push(arena, query->sites, site);
	return 0;
}

static int add_file(struct plt_query *query, const struct process_file *file, struct failure *why)
{
	uint32_t before = query->sites->n;
	struct plt_entries entries = {};

	if (object_is_narrow(file->object)) {
		failure_set(why, "the PLT of 32-bit code, as in %s, cannot be probed",
			    object_title(file->object));
		return remedy(why, "probe the library's function");
	}
	find_plt_entries(file->object, &entries);
	if (query->returns)
		process_returns_init(&query->process_returns, query->env, file);
	vec_each_ref(entry, &entries) {
		if (!matches(query, entry->symbol, entry->place.function))
			suggest(&query->near, entry->place.function);
		else if (add_site(query, file, entry, why))
			return -1;
	}
	if (query->returns && query->sites->n > before)
		process_returns_finish(&query->process_returns);
	return 0;
}

static bool is_imported(const struct plt_query *query, const struct process_files *files)
{
	struct strings imports = {};

	vec_each_ref(file, files)
		find_imports(file->object, &imports);
	vec_each(symbol, &imports)
		if (matches(query, symbol, source_name(query->env->arena, symbol)))
			return true;
	return false;
}

static int fail_unknown(const struct plt_query *query, const struct process_files *files,
			struct failure *why)
{
	struct arena *arena = query->env->arena;

	if (query->refusal)
		return fail(why, "the return of '%s' cannot be probed: %s", query->refused,
			    query->refusal);
	failure_set(why, "no PLT entry in %s matches '%s'", process_files_title(arena, files),
		    query->name);
	if (is_imported(query, files))
		return remedy(
			why, "the calls bypass the PLT, as with -fno-plt; probe .library(\"*\").%s",
			component_text(arena, "function", query->name));
	return remedy(why, "%s", suggestions_text(&query->near, arena) ?: "");
}

static int resolve_in(struct provider_env *env, const struct point *point,
		      struct process_files *files, struct sites *sites, struct failure *why)
{
	const struct node *arg = point_component(point, "plt")->arg;
	struct plt_query query = {
		.env = env,
		.name = arg ? arg->text : "*",
		.returns = point_component(point, "return"),
		.sites = sites,
	};

	query.near.wanted = query.name;
	vec_each_ref(file, files)
		if (add_file(&query, file, why))
			return -1;
	files->lack_match = !query.refusal;
	return sites->n ? 0 : fail_unknown(&query, files, why);
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	return process_resolve(env, point, sites, resolve_in, why);
}

const struct provider plt_provider = {
	.forms = (const char *const[]){ PROCESS_FILE_FORMS "{.plt,.plt(S)}{.return,}", NULL },
	.source = SONDE_SOURCE_UPROBE,
	.resolve = resolve,
};
