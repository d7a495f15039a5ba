// SPDX-License-Identifier: GPL-2.0
/* Kernel modules as objects: from their files, or from the running kernel if it has loaded them. */
#include <fnmatch.h>

#include "debuginfo/code/place.h"
#include "debuginfo/elf/debug_file.h"
#include "debuginfo/elf/elf_symbols.h"
#include "debuginfo/kernel/banned_names.h"
#include "debuginfo/kernel/loaded_modules.h"
#include "debuginfo/kernel/module_files.h"
#include "debuginfo/kernel/running.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/probed.h"
#include "lib/suggest.h"

#define MAX_LIST_SIZE (64 << 20)

static const struct {
	const char *section;
	enum symtab_ban_reason ban;
} banned_sections[] = {
	{ ".init.text", BAN_MODULE_INIT },
	{ ".noinstr.text", BAN_NOINSTR },
	{ ".kprobes.text", BAN_BLACKLIST },
	{ ".static_call.text", BAN_THUNK },
};

/* The file may have been renamed, but the kernel goes by this. */
static const char *declared_name(const struct elf_file *file, struct arena *arena)
{
	struct bytes info = elf_file_contents(file, ".modinfo");

	for (size_t at = 0, len; at < info.size; at += len + 1) {
		len = strnlen(info.data + at, info.size - at);
		if (len > strlen("name=") && starts_with(info.data + at, "name="))
			return arena_strndup(arena, info.data + at, len) + strlen("name=");
	}
	return NULL;
}

static void mark_section(struct symtab *symtab, const struct section_address *section)
{
	const struct symtab_entry *at;

	for (size_t i = 0; i < ARRAY_SIZE(banned_sections); i++)
		if (streq(section->name, banned_sections[i].section))
			symtab_ban(symtab, section->address, section->address + section->size,
				   banned_sections[i].ban);
	if (!streq(section->name, ".data..percpu"))
		return;
	for (at = symtab_begin(symtab); at < symtab_end(symtab); at++)
		if (at->address - section->address < section->size)
			symtab_edit(at)->kind = SYMBOL_PER_CPU;
}

static void load_symbols(struct object *module, const struct elf_file *file)
{
	struct object_data *data = module->data;
	CATALOG_DRAFT(draft, struct symtab_entry);

	binary_lay_out(file, data->arena, &data->sections);
	elf_symbols_read(file, SHT_SYMTAB, &data->sections, &draft);
	symtab_finish(&draft, data->arena, &data->symtab);
	symtab_mark_exports(&data->symtab);
	vec_each_ref(section, &data->sections)
		mark_section(&data->symtab, section);
	ban_blacklisted(&data->symtab);
	module->knows_blacklist = true;
}

static bool is_build(const char *build_id, const char *wanted)
{
	return !wanted || streq(build_id ?: "", wanted);
}

/* Takes any build if build_id is NULL. */
static struct object *open_file(struct debuginfo *debuginfo, const char *path, const char *build_id,
				struct failure *why)
{
	struct object *module = table_get(&debuginfo->objects, path);
	const char *name;
	ELF_FILE(file);

	if (module && module->kind == OBJECT_MODULE && is_build(module->build_id, build_id))
		return module;
	if (binary_open(&file, path, ELF_PROBED, why) || debuginfo_check_cpu(debuginfo, &file, why))
		return NULL;
	name = declared_name(&file, debuginfo->arena);
	if (file.header.e_type != ET_REL || !name) {
		failure_set(why, "'%s' is not a kernel module", path);
		return NULL;
	}
	if (!is_build(elf_file_build_id(&file, debuginfo->arena), build_id)) {
		failure_set(why, "'%s' is another build than the module that is loaded", path);
		return NULL;
	}
	module = object_create(debuginfo, OBJECT_MODULE, name, binary_cpu(&file));
	module->path = arena_strdup(debuginfo->arena, path);
	object_identify(module, &file);
	load_symbols(module, &file);
	table_set(debuginfo->arena, &debuginfo->objects, module->path, module);
	return module;
}

static struct object *open_file_of_build(struct debuginfo *debuginfo, const char *name,
					 const char *build_id)
{
	struct strings paths = {};
	struct failure why;

	module_candidates(debuginfo, name, &paths);
	vec_each(path, &paths) {
		struct object *module = open_file(debuginfo, path, build_id, &why);

		if (module)
			return module;
		log_verbose(1, "%s", why.cause);
	}
	return NULL;
}

/* A debug file comes before the kernel's list, whose addresses would not be those of its DWARF. */
static int read_without_file(struct object *module, struct failure *why)
{
	const struct elf_file *debug_file = module->build_id ? object_debug_file(module) : NULL;

	module->data->debug_file_sought = true;
	log_verbose(1, "reading the symbols of %s from %s", object_title(module),
		    debug_file ? debug_file->path : RUNNING_SYMBOLS);
	if (!debug_file)
		return loaded_module_read_symbols(module, why);
	load_symbols(module, debug_file);
	return 0;
}

/* A file counts only if it is the very build that is loaded. */
static struct object *open_loaded(struct debuginfo *debuginfo, struct loaded_module *loaded,
				  struct failure *why)
{
	const char *build_id;

	if (loaded->object)
		return loaded->object;
	build_id = running_build_id(debuginfo->arena, loaded->name);
	if (build_id)
		loaded->object = open_file_of_build(debuginfo, loaded->name, build_id);
	if (loaded->object)
		return loaded->object;
	loaded->object =
		object_create(debuginfo, OBJECT_MODULE, loaded->name, debuginfo->kernel->cpu);
	loaded->object->build_id = build_id;
	if (read_without_file(loaded->object, why))
		loaded->object = NULL;
	return loaded->object;
}

static bool is_known(struct debuginfo *debuginfo, const char *name)
{
	return table_get(loaded_modules(debuginfo), name) ||
	       table_get(module_files(debuginfo), name);
}

/* The name must be known. */
static struct object *open_named(struct debuginfo *debuginfo, const char *name, struct failure *why)
{
	struct loaded_module *loaded = table_get(loaded_modules(debuginfo), name);

	return loaded ? open_loaded(debuginfo, loaded, why) :
			open_file(debuginfo, table_get(module_files(debuginfo), name), NULL, why);
}

static struct strings known_names(struct debuginfo *debuginfo)
{
	struct strings names = {};

	table_each(entry, module_files(debuginfo))
		vec_push(debuginfo->arena, &names, entry.key);
	table_each(entry, loaded_modules(debuginfo))
		if (!table_get(module_files(debuginfo), entry.key))
			vec_push(debuginfo->arena, &names, entry.key);
	return names;
}

static int add_module(struct debuginfo *debuginfo, struct object *module, struct objects *modules)
{
	if (!module)
		return -1;
	vec_push(debuginfo->arena, modules, module);
	return 0;
}

static int fail_unknown(struct debuginfo *debuginfo, const char *name, struct failure *why)
{
	const struct strings names = known_names(debuginfo);
	const struct kernel *kernel = debuginfo->kernel;
	struct suggestions near = { .wanted = name };

	vec_each(known, &names)
		suggest(&near, known);
	if (kernel->modules)
		failure_set(why, "kernel %s has no module %s '%s'", kernel->release,
			    is_glob(name) ? "that matches" : "named", name);
	else
		failure_set(
			why,
			"cannot look for module '%s': %sthe kernel's modules are not installed here",
			name, kernel->running ? "it is not loaded, and " : "");
	return remedy(why, "%s",
		      suggestions_text(&near, debuginfo->arena) ?:
			      "name a module that is not installed by the path of its .ko file");
}

/* The module of another run is no driver, and its code runs within probes. */
static bool runs_a_script(struct object *module)
{
	static const char primitive[] = "sonde_p_";

	return catalog_prefixed(&object_symtab(module)->catalog, primitive, strlen(primitive))
		.count;
}

static int add_matching(struct debuginfo *debuginfo, const char *glob, struct objects *modules,
			struct failure *why)
{
	struct strings names = known_names(debuginfo);
	uint32_t before = modules->n;

	vec_sort(&names, compare_strings);
	vec_each(name, &names) {
		struct object *module;

		if (fnmatch(glob, name, 0))
			continue;
		module = open_named(debuginfo, name, why);
		if (!module)
			log_warning("%s", why->cause);
		else if (!runs_a_script(module))
			vec_push(debuginfo->arena, modules, module);
	}
	return modules->n > before ? 0 : fail_unknown(debuginfo, glob, why);
}

int debuginfo_modules(struct debuginfo *debuginfo, const char *pattern, struct objects *modules,
		      struct failure *why)
{
	const char *name = module_name(debuginfo->arena, pattern);

	if (strchr(pattern, '/') || (is_module_path(pattern) && probed_exists(pattern))) {
		const char *real = probed_string(debuginfo->arena, ASK_REAL_PATH, pattern);

		return add_module(debuginfo, open_file(debuginfo, real ?: pattern, NULL, why),
				  modules);
	}
	if (!debuginfo->kernel)
		return fail(why, "this run has no kernel in which to look for module '%s'",
			    pattern);
	if (is_glob(name))
		return add_matching(debuginfo, name, modules, why);
	if (is_known(debuginfo, name))
		return add_module(debuginfo, open_named(debuginfo, name, why), modules);
	if (module_is_built_in(debuginfo, name))
		return add_module(debuginfo, debuginfo_kernel(debuginfo, why), modules);
	return fail_unknown(debuginfo, name, why);
}

static struct object *module_if_defining(struct debuginfo *debuginfo, const char *name,
					 const char *function)
{
	struct failure ignored;
	struct object *module =
		is_known(debuginfo, name) ? open_named(debuginfo, name, &ignored) : NULL;
	struct places places = {};

	if (!module || runs_a_script(module))
		return NULL;
	find_functions(module, &(struct place_pattern){ .function = function },
		       FIND_CALLED | FIND_SYMBOLS_ONLY, &places, &ignored);
	return places.n ? module : NULL;
}

static struct object *loaded_module_with(struct debuginfo *debuginfo, const char *function)
{
	struct object *module = NULL;
	struct strings names = {};

	loaded_modules_defining(debuginfo, function, &names);
	loaded_modules_defining(debuginfo, arena_printf(debuginfo->arena, "%s.*", function),
				&names);
	vec_each(name, &names)
		module = module ?: module_if_defining(debuginfo, name, function);
	return module;
}

/* In Module.symvers, a tab and the module follow the symbol. */
static struct object *module_exporting(struct debuginfo *debuginfo, const char *function)
{
	autofree char *path = xasprintf("%s/Module.symvers", debuginfo->kernel->build);
	autofree char *field = xasprintf("\t%s\t", function);
	char *owner;
	STRBUF(list);

	if (file_read(path, &list, MAX_LIST_SIZE))
		return NULL;
	owner = strstr(strbuf_str(&list), field);
	if (!owner)
		return NULL;
	owner += strlen(field);
	owner[strcspn(owner, "\t\n")] = '\0';
	return module_if_defining(debuginfo, module_name(debuginfo->arena, owner), function);
}

struct object *debuginfo_module_with(struct debuginfo *debuginfo, const char *function)
{
	const char *bare = function + strspn(function, "_");
	struct object *module;

	if (!debuginfo->kernel || is_glob(arena_strndup(debuginfo->arena, bare, 1)))
		return NULL;
	module = loaded_module_with(debuginfo, function);
	/* Most functions start with their module's name. */
	table_each(entry, module_files(debuginfo))
		if (!module && starts_with(bare, entry.key) &&
		    strchr("_*", bare[strlen(entry.key)] ?: ' '))
			module = module_if_defining(debuginfo, entry.key, function);
	return module || !debuginfo->kernel->build ? module : module_exporting(debuginfo, function);
}
