// SPDX-License-Identifier: GPL-2.0
/* The static tracepoints of the kernel and its modules. */
#include <fnmatch.h>

#include "debuginfo/kernel/kernel_compat.h"
#include "debuginfo/kernel/tracepoint.h"
#include "lang/unparse.h"
#include "lib/suggest.h"
#include "lib/table.h"
#include "translator/providers/field_variables.h"
#include "translator/providers/syscall_events.h"

#define NO_SYSTEMS "only its object's file or tracefs tells the system of a tracepoint"

struct search {
	struct provider_env *env;
	struct sites *sites;
	const struct component *module, *trace;
	struct tracepoint_pattern pattern;
	struct table searched;	 /* the names of objects */
	struct tracepoints seen; /* all that those have */
	unsigned int added, bare;
	const struct object *undecided; /* has tracepoints that match, if their system does */
	bool numbered; /* the point is a .tracepoint(), which knows no systems and no names of
			  arguments */
	bool typed;    /* the kernel checks the type of a callback */
};

/* The name is left to the site's row, or each site would need a handler of its own. */
static void add_names(struct arena *arena, struct site *site, const char *system)
{
	STRBUF(literal);

	unparse_string(&literal, system ?: "");
	vec_push(arena, &site->variables,
		 { .name = "$system",
		   .code = system ? strbuf_copy(&literal, arena) : NULL,
		   .unavailable = system ? NULL : NO_SYSTEMS,
		   .is_string = true });
	vec_push(arena, &site->variables,
		 { .name = "$name", .code = "__tracepoint()", .is_string = true });
}

/* A large structure takes several words, which leaves unknown where the later arguments are. */
static bool takes_one_word(const struct data_member *parameter)
{
	return parameter->type->size <= sizeof(uint64_t);
}

/* Without BTF the tracepoint still fires, but has no arguments to offer. */
static void add_arguments(const struct search *search, struct site *site,
			  const struct tracepoint *tracepoint)
{
	struct arena *arena = search->env->arena;
	struct data_members parameters = {};
	struct failure why;

	if (tracepoint_parameters(tracepoint, &parameters, &why)) {
		site->undescribed = arena_memdup(arena, &why, sizeof(why));
		return;
	}
	if (search->typed)
		site->callback = arena_memdup(arena, &parameters, sizeof(parameters));
	vec_each(parameter, &parameters) {
		if (!takes_one_word(&parameter) || parameter_index == SONDE_MAX_ARGUMENTS)
			break;
		site->param[0]++;
		vec_push(arena, &site->variables,
			 { .name = parameter.name && !search->numbered ?
					   parameter.name :
					   arena_printf(arena, "arg%u", parameter_index + 1),
			   .code = arena_printf(arena, "__arg(%u)", parameter_index + 1),
			   .type = parameter.type,
			   .is_parameter = true });
	}
}

static const char *point_text(const struct search *search, const struct tracepoint *tracepoint)
{
	struct arena *arena = search->env->arena;
	const char *written = search->module ? search->module->arg->text : NULL, *head = "kernel";
	const char *system = search->numbered ? "" : tracepoint->system ?: "";
	const char *name =
		arena_printf(arena, "%s%s%s", system, *system ? ":" : "", tracepoint->name);

	if (written)
		head = component_text(arena, "module",
				      is_glob(written) ? tracepoint->object->name : written);
	return arena_printf(arena, "%s.%s", head, component_text(arena, search->trace->name, name));
}

static void add_site(struct search *search, const struct tracepoint *tracepoint)
{
	const struct object *object = tracepoint->object;
	struct arena *arena = search->env->arena;
	struct site *site = arena_new(arena, struct site);

	site->source = SONDE_SOURCE_TRACEPOINT;
	site->flags = is_glob(search->pattern.name) ? SONDE_SITE_OPTIONAL : 0;
	site->point = point_text(search, tracepoint);
	site->object = object->kind == OBJECT_MODULE ? object->name : NULL;
	site->symbol = tracepoint->name;
	site->build_id = object->build_id;
	add_arguments(search, site, tracepoint);
	if (!search->numbered)
		site_add_fields(arena, site, tracepoint);
	add_names(arena, site, search->numbered ? "" : tracepoint->system);
	vec_push(arena, search->sites, site);
	search->added++;
	search->bare += tracepoint_is_bare(tracepoint);
}

static bool name_matches(const struct search *search, const struct tracepoint *tracepoint)
{
	return !fnmatch(search->pattern.name, tracepoint->name, 0) ||
	       (tracepoint->alias && streq(tracepoint->alias, search->pattern.name));
}

/* No two tracepoints have one name, so a whole name needs no system to tell which is meant. */
static void try_tracepoint(struct search *search, struct tracepoint tracepoint)
{
	const struct tracepoint_pattern *pattern = &search->pattern;

	if (!name_matches(search, &tracepoint))
		return;
	if (tracepoint.system ? !fnmatch(pattern->system, tracepoint.system, 0) :
				streq(pattern->system, "*") || !is_glob(pattern->name))
		add_site(search, &tracepoint);
	else if (!tracepoint.system)
		search->undecided = tracepoint.object;
}

static void search_object(struct search *search, struct object *object)
{
	uint32_t first = search->seen.n;

	if (table_get(&search->searched, object->name))
		return;
	table_set(search->env->arena, &search->searched, object->name, object);
	object_tracepoints(object, &search->seen);
	for (uint32_t i = first; i < search->seen.n; i++)
		try_tracepoint(search, search->seen.v[i]);
}

static int search_modules(struct search *search, const char *pattern, struct failure *why)
{
	struct objects modules = {};

	if (debuginfo_modules(search->env->debuginfo, pattern, &modules, why))
		return -1;
	vec_each(module, &modules)
		search_object(search, module);
	return 0;
}

static void try_modules(struct search *search, const struct strings *names)
{
	struct failure ignored;

	vec_each(name, names)
		search_modules(search, name, &ignored);
}

/* Whether the pattern names one system, or has a first word as in "ext4_*"; and which. */
static const char *family_of(const struct search *search)
{
	const struct tracepoint_pattern *pattern = &search->pattern;
	const char *word =
		arena_strndup(search->env->arena, pattern->name, strcspn(pattern->name, "_"));

	if (!is_glob(pattern->system))
		word = pattern->system;
	return !word[0] || strpbrk(word, "*?[/") ? NULL : word;
}

static bool has_seen_system(const struct search *search, const char *system)
{
	vec_each_ref(tracepoint, &search->seen)
		if (streq(tracepoint->system ?: "", system))
			return true;
	return false;
}

/* There are thousands of modules, so they are searched only as far as need be. */
static int search_everywhere(struct search *search, struct failure *why)
{
	struct debuginfo *debuginfo = search->env->debuginfo;
	struct object *kernel = debuginfo_kernel(debuginfo, why);
	const char *family = family_of(search);
	struct strings loaded = {}, installed = {};
	struct failure ignored;

	if (!kernel)
		return -1;
	search_object(search, kernel);
	if (search->undecided || search->numbered)
		return 0;
	if (search->added && (!is_glob(search->pattern.name) || !is_glob(search->pattern.system)))
		return 0;
	loaded_modules_tracing(debuginfo, &search->pattern, &loaded);
	try_modules(search, &loaded);
	if (family && !has_seen_system(search, family))
		search_modules(search, family, &ignored);
	if (family && !has_seen_system(search, family))
		search_modules(search, arena_printf(search->env->arena, "%s*", family), &ignored);
	if (search->added || (family && has_seen_system(search, family)))
		return 0;
	if (installed_modules_tracing(debuginfo, &search->pattern, &installed, why))
		return -1;
	try_modules(search, &installed);
	return 0;
}

static int fail_unknown(const struct search *search, struct failure *why)
{
	struct suggestions near = { .wanted = search->pattern.name };
	const char *text;

	failure_set(why, "no tracepoint matches '%s'", search->trace->arg->text);
	vec_each_ref(tracepoint, &search->seen) {
		if (streq(tracepoint->name, near.wanted))
			return remedy(why, "it is written %s", point_text(search, tracepoint));
		suggest(&near, tracepoint->name);
	}
	text = suggestions_text(&near, search->env->arena);
	if (text)
		return remedy(why, "%s", text);
	if (search->module)
		return remedy(why, "`sonde -l 'module(\"%s\").%s(\"*\")'` lists them",
			      search->module->arg->text, search->trace->name);
	return remedy(why,
		      "`sonde -l 'kernel.%s(\"*\")'` lists the kernel's; for a driver's, "
		      "write module(\"NAME\").%s(...)",
		      search->trace->name, search->trace->name);
}

/* Among other matches, the run counts them as sites that could not be armed. */
static int check_reach(const struct search *search, struct failure *why)
{
	struct provider_env *env = search->env;

	if (search->bare < search->added || env->listing ||
	    backend_can(env->backend, SONDE_CAN_PROBE_BARE_TRACEPOINTS))
		return 0;
	env->lacks |= SONDE_CAN_PROBE_BARE_TRACEPOINTS;
	failure_set(why, "'%s' is defined outside a trace header, which needs the %s runtime",
		    vec_last(search->sites)->symbol,
		    backends_that_can(env->arena, SONDE_CAN_PROBE_BARE_TRACEPOINTS));
	return remedy(why, "probe the function that raises it, or define it with TRACE_EVENT()");
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	struct search search = {
		.env = env,
		.sites = sites,
		.module = point_component(point, "module"),
		.trace = point_component(point, "trace") ?: point_component(point, "tracepoint"),
		.numbered = point_component(point, "tracepoint"),
		.typed = kernel_checks_call_types(env->arena, env->kernel),
	};
	const char *text = search.trace->arg->text, *colon = strchr(text, ':');

	search.pattern.system = colon ? arena_strndup(env->arena, text, colon - text) : "*";
	search.pattern.name = colon ? colon + 1 : text;
	if (search.numbered && colon) {
		failure_set(why, ".tracepoint() takes a name without a system");
		return remedy(why, "write .tracepoint(\"%s\"), or .trace(\"%s\")", colon + 1, text);
	}
	if (!search.numbered && !search.module && means_syscall_events(&search.pattern))
		return resolve_syscall_events(env, search.pattern.name, sites, why);
	if (search.module ? search_modules(&search, search.module->arg->text, why) :
			    search_everywhere(&search, why))
		return -1;
	if (search.undecided) {
		failure_set(why, "cannot tell which tracepoints of %s match '%s': " NO_SYSTEMS,
			    object_title(search.undecided), text);
		return remedy(why, "mount tracefs on /sys/kernel/tracing, or match by name alone");
	}
	return search.added ? check_reach(&search, why) : fail_unknown(&search, why);
}

const struct provider tracepoint_provider = {
	.forms = (const char *const[]){ "{kernel,module(S)}.{trace(S),tracepoint(S)}", NULL },
	.source = SONDE_SOURCE_TRACEPOINT,
	.resolve = resolve,
};
