// SPDX-License-Identifier: GPL-2.0
/* Functions and statements of programs and their libraries, which run on uprobes. */
#include "translator/providers/function_sites.h"
#include "translator/providers/process_returns.h"

static const char *hint_library(const struct function_query *query, const struct process_file *file)
{
	const char *name = function_query_name(query);
	struct objects libraries = {};
	struct failure ignored;

	if (!name || query->refusal ||
	    process_file_libraries(query->env, file, "*", &libraries, &ignored))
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

static int add_file(struct function_query *query, const struct process_file *file,
		    struct failure *why)
{
	uint32_t first = query->sites->n;
	struct process_returns returns;
	struct site confined = {};

	process_file_confine(file, &confined);
	query->confinement = &confined;
	if (query->returns)
		process_returns_init(&returns, query->env, file);
	query->process_returns = &returns;
	if (function_query_add(query, file->object, file->head, why))
		return -1;
	if (query->sites->n == first)
		return 0;
	if (!backend_can(query->env->backend, SONDE_CAN_PROBE_32_BIT) &&
	    object_is_narrow(file->object) && !query->env->listing) {
		query->env->lacks |= SONDE_CAN_PROBE_32_BIT;
		failure_set(why, "%s is 32-bit code, which the %s runtime cannot probe",
			    object_title(file->object), query->env->backend->name);
		return remedy(why, "use the %s runtime, or --vm",
			      backends_that_can(query->env->arena, SONDE_CAN_PROBE_32_BIT));
	}
	if (query->returns)
		process_returns_finish(&returns);
	return 0;
}

/* An address in a running process. It is probed in the file that is mapped there. */
static int add_absolute(struct provider_env *env, const struct point *point, struct sites *sites,
			struct failure *why)
{
	uint64_t address = point_component(point, "statement")->arg->number, offset;
	int pid = process_point_pid(point, why);
	const struct object *object =
		pid < 0 ? NULL : debuginfo_process_code(env->debuginfo, pid, address, &offset, why);
	struct site *site;

	if (!object)
		return -1;
	site = site_add(env, sites, point, SONDE_SOURCE_UPROBE);
	site->object = object->path;
	site->build_id = object->build_id;
	site->offset = offset;
	site->param[SONDE_PARAM_PID] = pid;
	return 0;
}

static int resolve_in(struct provider_env *env, const struct point *point,
		      struct process_files *files, struct sites *sites, struct failure *why)
{
	struct function_query query = {
		.env = env, .point = point, .sites = sites, .any_object = files->from_glob
	};

	if (function_query_parse(&query, why))
		return -1;
	vec_each_ref(file, files)
		if (add_file(&query, file, why))
			return -1;
	if (query.added)
		return 0;
	files->lack_match = !query.refusal;
	return function_query_fail(&query, files->n == 1 ? files->v->object : NULL,
				   hint_library(&query, files->v), why);
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	if (point_component(point, "absolute"))
		return add_absolute(env, point, sites, why);
	return process_resolve(env, point, sites, resolve_in, why);
}

static const char *const forms[] = {
	FUNCTION_FORMS(PROCESS_FILE_FORMS),
	"process(N).statement(N).absolute",
	NULL,
};

const struct provider process_function_provider = {
	.forms = forms,
	.source = SONDE_SOURCE_UPROBE,
	.resolve = resolve,
};
