// SPDX-License-Identifier: GPL-2.0
/* The markers that programs set with <sys/sdt.h>. */
#include <inttypes.h>

#include "debuginfo/cpu/abi.h"
#include "debuginfo/program/program.h"
#include "lib/suggest.h"
#include "translator/address.h"
#include "translator/providers/process_files.h"
#include "translator/providers/provider.h"

#define MAX_NAMES_SHOWN 8

struct mark_query {
	struct provider_env *env;
	const struct component *where;
	const char *provider; /* a glob, or NULL */
	const char *name;
	struct sites *sites;
	struct table others; /* the markers that do not match, by name */
};

static int add_sum(struct strbuf *code, const struct place *place, const struct operand *operand,
		   struct failure *why)
{
	uint64_t constant = operand->offset;
	int64_t symbol = 0;

	if (operand->symbol.size && find_operand_symbol(place->object, operand, &symbol, why))
		return -1;
	constant += symbol;
	/* Wherever the file is loaded, a symbol keeps its distance from the marker. */
	if (operand->symbol.size && !operand->thread_local) {
		strbuf_addf(code, "__register(%d) + ", cpu_abi(place->object->cpu)->pc_register);
		constant -= place->address;
	}
	if (operand->segment != NO_REGISTER)
		strbuf_addf(code, "__register(%d) + ", operand->segment);
	if (operand->base != NO_REGISTER)
		strbuf_addf(code, "(__register(%d) >> %u) + ", operand->base, operand->shift);
	if (operand->index != NO_REGISTER)
		strbuf_addf(code, "__register(%d) * %u + ", operand->index, operand->scale);
	strbuf_addf(code, "%#" PRIx64, constant);
	return 0;
}

static const char *operand_code(struct arena *arena, const struct place *place,
				const struct operand *operand, struct failure *why)
{
	unsigned int unused_bits = 64 - 8 * operand->size;
	const char *bits;
	STRBUF(sum);

	if (operand->kind == OPERAND_UNKNOWN) {
		failure_set(why, "its operand, '%.*s', is of a kind that cannot be read",
			    (int)operand->text.size, operand->text.data);
		return NULL;
	}
	if (add_sum(&sum, place, operand, why))
		return NULL;
	bits = operand->kind == OPERAND_MEMORY ?
		       arena_printf(arena, "__uread(%s, %u)", sum.data, operand->size) :
		       arena_printf(arena, "(%s)", sum.data);
	if (!unused_bits)
		return bits;
	if (operand->is_signed)
		return arena_printf(arena, "(%s << %u >> %u)", bits, unused_bits, unused_bits);
	return arena_printf(arena, "(%s & %#" PRIx64 ")", bits, UINT64_MAX >> unused_bits);
}

static void add_arguments(const struct provider_env *env, const struct mark *mark,
			  struct site *site)
{
	struct arena *arena = env->arena;
	const char *rest = mark->arguments;
	struct operand operand;
	struct failure why;

	for (unsigned int number = 1; mark_operand_next(mark->place.object->cpu, &rest, &operand);
	     number++) {
		struct site_variable variable = {
			.name = arena_printf(arena, "arg%u", number),
			.is_parameter = true,
			.keeps_dollar = true,
		};

		if (can_read_register(env->backend, mark->place.object, operand.base))
			variable.code = operand_code(arena, &mark->place, &operand, &why);
		else
			refuse_register(arena, env->backend, &why);
		if (operand.is_float && operand.size >= sizeof(float))
			variable.as_words = operand.size == sizeof(float) ?
						    "__fp_to_general(fp32_to_fp64(value), 7)" :
						    "__fp_to_general(value, 15)";
		if (!variable.code)
			variable.unavailable = arena_strdup(arena, why.cause);
		vec_push(arena, &site->variables, variable);
	}
}

/* Where the offset of a semaphore does not tell where it is, its distance from some code does. */
static int add_semaphore(struct provider_env *env, const struct mark *mark, struct site *site,
			 struct failure *why)
{
	struct object *object = mark->place.object;
	struct site guard = *site;
	uint64_t first_code;

	site->param[SONDE_PARAM_SEMAPHORE] = (int64_t)mark->semaphore_offset;
	if (!mark->semaphore || mark->semaphore_offset)
		return 0;
	first_code = program_first_code(object);
	if (!first_code || !backend_can(env->backend, SONDE_CAN_CHANGE_PROGRAM)) {
		failure_set(why, "the semaphore of '%s' cannot be raised in %s, %s", mark->name,
			    object_title(object),
			    first_code ? "where the kernel would look for it in another segment" :
					 "which runs no code as it loads");
		return remedy(why, "link it with -Wl,-z,separate-loadable-segments");
	}
	guard.flags = SONDE_SITE_RAISES;
	guard.param[SONDE_PARAM_DISTANCE] = (int64_t)(mark->semaphore - first_code);
	if (object_file_offset(object, first_code, &guard.offset, why))
		return -1;
	site_add_guard(env, &guard);
	return 0;
}

static int add_site(struct mark_query *query, const struct process_file *file,
		    const struct mark *mark, struct failure *why)
{
	struct arena *arena = query->env->arena;
	const char *tail = component_text(arena, "mark", mark->name);
	struct site *site;

	if (query->provider)
		tail = arena_printf(arena, "%s.%s",
				    component_text(arena, "provider", mark->provider), tail);
	site = process_file_site(query->env, file, &mark->place, tail, why);
	if (!site || add_semaphore(query->env, mark, site, why))
		return -1;
	site->flags = is_glob(query->name) ? SONDE_SITE_OPTIONAL : 0;
	add_arguments(query->env, mark, site);
	site_add_text(arena, site, "$name", mark->name);
	site_add_text(arena, site, "$provider", mark->provider);
	vec_push(arena, query->sites, site);
	return 0;
}

static int add_file(struct mark_query *query, const struct process_file *file, struct failure *why)
{
	struct arena *arena = query->env->arena;
	struct marks marks = {};

	if (find_marks(file->object, &marks, why))
		return -1;
	vec_each_ref(mark, &marks) {
		if (!mark_name_matches(arena, query->provider, mark->provider) ||
		    !mark_name_matches(arena, query->name, mark->name))
			table_set(arena, &query->others, mark->name, mark);
		else if (add_site(query, file, mark, why))
			return -1;
	}
	return 0;
}

static int fail_unknown(const struct mark_query *query, const struct process_files *files,
			struct failure *why)
{
	struct arena *arena = query->env->arena;
	const char *title = process_files_title(arena, files);
	const struct mark *same = table_get(&query->others, query->name);
	struct suggestions near = { .wanted = query->name };
	STRBUF(names);

	if (!query->others.entries.n) {
		failure_set(why, "there are no markers in %s", title);
		return remedy(why, "for those of its libraries, put .library(\"*\") before .%s",
			      query->provider ? "provider" : "mark");
	}
	failure_set(why, "no marker%s in %s matches '%s'",
		    query->provider ? arena_printf(arena, " of '%s'", query->provider) : "", title,
		    query->name);
	if (same)
		return remedy(why, "its provider is '%s'", same->provider);
	table_each(entry, &query->others) {
		suggest(&near, entry.key);
		if (entry_index < MAX_NAMES_SHOWN)
			strbuf_addf(&names, "%s%s", entry_index ? ", " : "there are ", entry.key);
		else if (entry_index == MAX_NAMES_SHOWN)
			strbuf_adds(&names, " and more, which -l lists");
	}
	return remedy(why, "%s", suggestions_text(&near, arena) ?: names.data);
}

static int resolve_in(struct provider_env *env, const struct point *point,
		      struct process_files *files, struct sites *sites, struct failure *why)
{
	const struct component *provider = point_component(point, "provider");
	struct mark_query query = {
		.env = env,
		.where = point_component(point, "mark"),
		.provider = provider ? provider->arg->text : NULL,
		.sites = sites,
	};

	query.name = query.where->arg->text;
	vec_each_ref(file, files)
		if (add_file(&query, file, why))
			return -1;
	files->lack_match = true;
	return sites->n ? 0 : fail_unknown(&query, files, why);
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	return process_resolve(env, point, sites, resolve_in, why);
}

const struct provider mark_provider = {
	.forms = (const char *const[]){ PROCESS_FILE_FORMS "{.provider(S),}.mark(S)", NULL },
	.source = SONDE_SOURCE_UPROBE,
	.resolve = resolve,
};
