// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/tracepoint.h"

#include <fnmatch.h>

#include "debuginfo/btf/btf.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/kernel/loaded_modules.h"
#include "debuginfo/kernel/module_files.h"
#include "debuginfo/kernel/running.h"
#include "debuginfo/kernel/trace_events.h"
#include "debuginfo/object.h"
#include "debuginfo/variables/variable.h"
#include "lib/cache.h"
#include "lib/file.h"
#include "lib/log.h"

/*
 * Each tracepoint has such a function, which takes a pointer and then the tracepoint's
 * arguments.
 */
#define ITERATOR "__traceiter_"
#define MAX_LIST_SIZE (64 << 20)

/* A line "module:system:name" for each tracepoint of the installed modules. */
#define INDEX_FILE "index"

/* tracefs lists those of all objects, but no two tracepoints have one name. */
static bool list_running_events(const struct object *object, struct strbuf *lines)
{
	return object->data->debuginfo->kernel->running &&
	       running_read_tracefs("available_events", lines);
}

static bool list_kernel_events(const struct object *kernel, struct strbuf *lines)
{
	autofree char *path = xasprintf("%s/" TRACE_EVENTS_FILE, kernel->data->summary);

	return !file_read(path, lines, MAX_LIST_SIZE) || list_running_events(kernel, lines);
}

static bool list_module_events(const struct object *module, struct strbuf *lines)
{
	struct failure ignored;
	const Elf_Data *events;
	GElf_Shdr header;
	ELF_FILE(file);

	if (!module->path)
		return list_running_events(module, lines);
	if (binary_open(&file, module->path, ELF_PROBED, &ignored))
		return false;
	module_relocate(module, &file, "");
	events = elf_getdata(elf_file_section(&file, "_ftrace_events", &header), NULL);
	if (events)
		trace_events_list(&file, &module->data->sections,
				  (struct bytes){ events->d_buf, events->d_size }, lines);
	return true;
}

struct event {
	const char *system, *fields;
};

/* Maps the names of tracepoints to their events. Returns false if nothing tells of them. */
static bool find_events(const struct object *object, struct table *events)
{
	struct arena *arena = object->data->arena;
	STRBUF(lines);

	if (!(object->kind == OBJECT_KERNEL ? list_kernel_events : list_module_events)(object,
										       &lines))
		return false;
	for (char *rest = strbuf_copy(&lines, arena), *line; (line = strsep(&rest, "\n"));) {
		const char *system = strsep(&line, ":"), *name = strsep(&line, ";");

		if (name)
			table_set(arena, events, name,
				  arena_memdup(arena, &(struct event){ system, line },
					       sizeof(struct event)));
	}
	return true;
}

static const char *alias_of(struct object *object, const char *name)
{
	const char *alias = tracepoint_source_name(object->data->arena, name);
	autofree char *iterator = alias ? xasprintf(ITERATOR "%s", alias) : NULL;

	return alias && !symtab_find(object_symtab(object), iterator) ? alias : NULL;
}

void object_tracepoints(struct object *object, struct tracepoints *tracepoints)
{
	const struct symtab *symtab = object_symtab(object);
	struct catalog_range range = catalog_prefixed(&symtab->catalog, ITERATOR, strlen(ITERATOR));
	const struct symtab_entry *symbol;
	struct table events = {};
	const struct event none = { .system = range.count && find_events(object, &events) ? "" :
											    NULL };

	while ((symbol = catalog_next(&range))) {
		const char *name = symtab_name(symtab, symbol) + strlen(ITERATOR);
		const struct event *event = table_get(&events, name) ?: &none;

		if (!strchr(name, '.'))
			vec_push(object->data->arena, tracepoints,
				 { object, event->system, name, alias_of(object, name),
				   event->fields });
	}
}

bool tracepoint_is_bare(const struct tracepoint *tracepoint)
{
	autofree char *glue = xasprintf("__bpf_trace_%s", tracepoint->name);

	return tracepoint->object->kind == OBJECT_MODULE && tracepoint->system &&
	       !tracepoint->system[0] && !symtab_find(object_symtab(tracepoint->object), glue);
}

/* A driver that is built outside the kernel's tree often has DWARF and no BTF. */
static int find_dwarf_parameters(struct object *object, const char *function,
				 struct data_members *parameters, struct failure *why)
{
	struct variables variables = {};
	struct places places = {};

	if (!object_index(object, why) ||
	    find_functions(object, &(struct place_pattern){ .function = function }, FIND_CALLED,
			   &places, why) ||
	    !places.n || place_variables(places.v, &variables, why))
		return -1;
	vec_each(variable, &variables)
		if (variable.is_parameter)
			vec_push(object->data->arena, parameters,
				 { .name = variable.name, .type = variable.type });
	return 0;
}

int tracepoint_parameters(const struct tracepoint *tracepoint, struct data_members *parameters,
			  struct failure *why)
{
	autofree char *iterator = xasprintf(ITERATOR "%s", tracepoint->name);
	struct data_members all = {};

	if (find_parameters(tracepoint->object, iterator, &all, why) &&
	    find_dwarf_parameters(tracepoint->object, iterator, &all, why)) {
		mention_lack_of_btf(tracepoint->object, why);
		return -1;
	}
	vec_each(parameter, &all)
		if (parameter_index)
			vec_push(tracepoint->object->data->arena, parameters, parameter);
	return 0;
}

static bool tracepoint_matches(const struct tracepoint_pattern *pattern, const char *system,
			       const char *name)
{
	return !fnmatch(pattern->name, name, 0) && !fnmatch(pattern->system, system, 0);
}

void loaded_modules_tracing(struct debuginfo *debuginfo, const struct tracepoint_pattern *pattern,
			    struct strings *modules)
{
	/* The name in the pattern may be an alias, which lacks a suffix. */
	autofree char *iterators = xasprintf(ITERATOR "%s*", pattern->name);

	loaded_modules_defining(debuginfo, iterators, modules);
}

/* The index keeps the lines of a module together. */
static void add_module(struct arena *arena, struct strings *modules, const char *name)
{
	if (!modules->n || !streq(vec_last(modules), name))
		vec_push(arena, modules, arena_strdup(arena, name));
}

static void index_module(const char *name, const char *path, struct strbuf *index)
{
	struct arena arena = {};
	struct debuginfo *debuginfo = debuginfo_create(&arena, NULL);
	struct tracepoints tracepoints = {};
	struct objects modules = {};
	struct failure why;

	if (debuginfo_modules(debuginfo, path, &modules, &why))
		log_warning("%s", why.cause);
	else
		object_tracepoints(modules.v[0], &tracepoints);
	vec_each(tracepoint, &tracepoints) {
		strbuf_addf(index, "%s:%s:%s\n", name, tracepoint.system ?: "", tracepoint.name);
		if (tracepoint.alias)
			strbuf_addf(index, "%s::%s\n", name, tracepoint.alias);
	}
	debuginfo_destroy(debuginfo);
	arena_deinit(&arena);
}

static int fill_index(const char *folder, void *context, struct failure *why)
{
	autofree char *path = xasprintf("%s/" INDEX_FILE, folder);
	struct debuginfo *debuginfo = context;
	STRBUF(index);

	log_progress("looking for tracepoints in the modules of kernel %s (once)",
		     debuginfo->kernel->release);
	table_each(entry, module_files(debuginfo))
		index_module(entry.key, entry.value, &index);
	if (file_write(path, strbuf_str(&index), index.len, 0600))
		return fail_errno(why, "cannot write '%s'", path);
	return 0;
}

int installed_modules_tracing(struct debuginfo *debuginfo, const struct tracepoint_pattern *pattern,
			      struct strings *modules, struct failure *why)
{
	struct cache_key *key = cache_key_create(debuginfo->arena, "tracepoints");
	const char *folder, *path;
	STRBUF(index);

	if (!module_files(debuginfo)->entries.n)
		return 0;
	table_each(entry, module_files(debuginfo))
		cache_key_add_file(key, entry.value);
	folder = cache_get(key, fill_index, debuginfo, why);
	if (!folder)
		return -1;
	path = arena_printf(debuginfo->arena, "%s/" INDEX_FILE, folder);
	if (file_read(path, &index, MAX_LIST_SIZE))
		return fail_errno(why, "cannot read '%s'", path);
	for (char *rest = index.data, *line; (line = strsep(&rest, "\n"));) {
		const char *module = strsep(&line, ":"), *system = strsep(&line, ":");

		if (line && tracepoint_matches(pattern, system, line))
			add_module(debuginfo->arena, modules, module);
	}
	return 0;
}
