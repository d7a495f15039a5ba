// SPDX-License-Identifier: GPL-2.0
/* Kernel modules as objects: finding their files, and reading their symbols. */
#include <dirent.h>
#include <fnmatch.h>

#include "debuginfo/elf_symbols.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/suggest.h"

#define MAX_LIST_SIZE (64 << 20)
#define MAX_TREE_DEPTH 16

static const char *const module_suffixes[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz" };

static const struct {
	const char *section;
	enum symtab_barrier barrier;
} barred_sections[] = {
	{ ".init.text", BARRIER_MODULE_INIT },
	{ ".noinstr.text", BARRIER_NOINSTR },
	{ ".kprobes.text", BARRIER_BLACKLIST },
	{ ".static_call.text", BARRIER_THUNK },
};

static size_t suffix_length(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(module_suffixes); i++)
		if (ends_with(path, module_suffixes[i]))
			return strlen(module_suffixes[i]);
	return 0;
}

/* The name of the module in a file, or the usual spelling of a name or a glob. */
static char *module_name(struct arena *arena, const char *path)
{
	const char *file = basename(path);
	char *name = arena_strndup(arena, file, strlen(file) - suffix_length(file));
	bool in_brackets = false;

	for (char *at = name; *at; at++) {
		if (*at == '[' || *at == ']')
			in_brackets = *at == '[';
		else if (!in_brackets && (*at == '-' || *at == ','))
			*at = '_';
	}
	return name;
}

/* As for modprobe, a module under updates/ replaces the kernel's own. */
static void add_file(struct debuginfo *debuginfo, const char *path)
{
	const char *name = module_name(debuginfo->arena, path);

	if (!table_get(&debuginfo->module_files, name) || strstr(path, "/updates/"))
		table_set(debuginfo->arena, &debuginfo->module_files, name,
			  arena_strdup(debuginfo->arena, path));
}

/* Links to folders are not followed: they lead to the kernel's sources. */
static void scan_tree(struct debuginfo *debuginfo, const char *folder, unsigned int depth)
{
	DIR *dir = depth < MAX_TREE_DEPTH ? opendir(folder) : NULL;

	if (!dir)
		return;
	for (struct dirent *entry; (entry = readdir(dir));) {
		autofree char *path = xasprintf("%s/%s", folder, entry->d_name);

		if (entry->d_type != DT_DIR && suffix_length(entry->d_name))
			add_file(debuginfo, path);
		else if (entry->d_name[0] != '.' &&
			 (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN))
			scan_tree(debuginfo, path, depth + 1);
	}
	closedir(dir);
}

const struct table *module_files(struct debuginfo *debuginfo)
{
	if (!debuginfo->module_files.entries.n && debuginfo->kernel && debuginfo->kernel->modules)
		scan_tree(debuginfo, debuginfo->kernel->modules, 0);
	return &debuginfo->module_files;
}

static bool is_built_in(struct debuginfo *debuginfo, const char *name)
{
	autofree char *path = xasprintf("%s/modules.builtin", debuginfo->kernel->modules);
	STRBUF(list);

	if (file_read(path, &list, MAX_LIST_SIZE))
		return false;
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n"));)
		if (*line && streq(module_name(debuginfo->arena, line), name))
			return true;
	return false;
}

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

	for (size_t i = 0; i < ARRAY_SIZE(barred_sections); i++)
		if (streq(section->name, barred_sections[i].section))
			symtab_bar(symtab, section->address, section->address + section->size,
				   barred_sections[i].barrier);
	if (!streq(section->name, ".data..percpu"))
		return;
	for (at = symtab_begin(symtab); at < symtab_end(symtab); at++)
		if (at->address - section->address < section->size)
			symtab_edit(at)->kind = SYMBOL_PER_CPU;
}

/* NOKPROBE_SYMBOL() leaves a variable that is named after its function. */
static void bar_blacklisted(struct symtab *symtab)
{
	static const char prefix[] = "_kbl_addr_";
	struct catalog_range range = catalog_prefixed(&symtab->catalog, prefix, strlen(prefix));
	const struct symtab_entry *entry;

	while ((entry = catalog_next(&range))) {
		const struct symtab_entry *function =
			symtab_find(symtab, symtab_name(symtab, entry) + strlen(prefix));

		if (function)
			symtab_bar(symtab, function->address, function->address + 1,
				   BARRIER_BLACKLIST);
	}
}

static void load_symbols(struct object_data *data, const struct elf_file *file)
{
	CATALOG_DRAFT(draft, struct symtab_entry);

	elf_file_lay_out(file, data->arena, &data->sections);
	elf_symbols_read(file, SHT_SYMTAB, &data->sections, &draft);
	symtab_finish(&draft, data->arena, &data->symtab);
	symtab_mark_exports(&data->symtab);
	vec_each_ref(section, &data->sections)
		mark_section(&data->symtab, section);
	bar_blacklisted(&data->symtab);
}

static struct object *open_module(struct debuginfo *debuginfo, const char *path,
				  struct failure *why)
{
	struct object *module = table_get(&debuginfo->objects, path);
	const char *name;
	ELF_FILE(file);

	if (module && module->kind == OBJECT_MODULE)
		return module;
	if (elf_file_open(&file, path, why))
		return NULL;
	name = declared_name(&file, debuginfo->arena);
	if (file.header.e_type != ET_REL || !name) {
		failure_set(why, "'%s' is not a kernel module", path);
		return NULL;
	}
	module = object_create(debuginfo, OBJECT_MODULE, name);
	module->path = arena_strdup(debuginfo->arena, path);
	object_identify(module, &file);
	load_symbols(module->data, &file);
	module->knows_blacklist = true;
	table_set(debuginfo->arena, &debuginfo->objects, module->path, module);
	return module;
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
	struct suggestions near = { .wanted = name };

	table_each(entry, module_files(debuginfo))
		suggest(&near, entry.key);
	failure_set(why, "kernel %s has no module %s '%s'", debuginfo->kernel->release,
		    is_glob(name) ? "that matches" : "named", name);
	return remedy(why, "%s",
		      suggestions_text(&near, debuginfo->arena) ?:
			      "name a module that is not installed by the path of its .ko file");
}

static int add_matching(struct debuginfo *debuginfo, const char *glob, struct objects *modules,
			struct failure *why)
{
	struct strings names = {};
	uint32_t before = modules->n;

	table_each(entry, module_files(debuginfo))
		if (!fnmatch(glob, entry.key, 0))
			vec_push(debuginfo->arena, &names, entry.key);
	vec_sort(&names, compare_strings);
	vec_each(name, &names) {
		const char *path = table_get(&debuginfo->module_files, name);

		if (add_module(debuginfo, open_module(debuginfo, path, why), modules))
			log_warning("%s", why->cause);
	}
	return modules->n > before ? 0 : fail_unknown(debuginfo, glob, why);
}

int debuginfo_modules(struct debuginfo *debuginfo, const char *pattern, struct objects *modules,
		      struct failure *why)
{
	const char *name = module_name(debuginfo->arena, pattern), *path;

	if (strchr(pattern, '/') || (suffix_length(pattern) && file_exists(pattern))) {
		autofree char *real = realpath(pattern, NULL);

		return add_module(debuginfo, open_module(debuginfo, real ?: pattern, why), modules);
	}
	if (!debuginfo->kernel || !debuginfo->kernel->modules) {
		failure_set(
			why,
			"cannot look for module '%s': the kernel's modules are not installed here",
			pattern);
		return remedy(why, "name the module by the path of its .ko file");
	}
	if (is_glob(name))
		return add_matching(debuginfo, name, modules, why);
	path = table_get(module_files(debuginfo), name);
	if (path)
		return add_module(debuginfo, open_module(debuginfo, path, why), modules);
	if (is_built_in(debuginfo, name))
		return add_module(debuginfo, debuginfo_kernel(debuginfo, why), modules);
	return fail_unknown(debuginfo, name, why);
}

static struct object *module_if_defining(struct debuginfo *debuginfo, const char *name,
					 const char *function)
{
	const char *path = table_get(module_files(debuginfo), name);
	struct failure ignored;
	struct object *module = path ? open_module(debuginfo, path, &ignored) : NULL;
	struct catalog_range range;
	const struct symtab_entry *symbol;

	if (!module)
		return NULL;
	range = catalog_prefixed(&module->data->symtab.catalog, function, strlen(function));
	while ((symbol = catalog_next(&range)))
		if (symtab_is_code(symbol) &&
		    stem_length(symtab_name(&module->data->symtab, symbol)) == strlen(function))
			return module;
	return NULL;
}

/* In both Module.symvers and /proc/kallsyms, a tab and the module follow the symbol. */
static struct object *module_listed_with(struct debuginfo *debuginfo, const char *list_path,
					 char separator, const char *function)
{
	autofree char *field = xasprintf("%c%s\t", separator, function);
	char *owner;
	STRBUF(list);

	if (file_read(list_path, &list, MAX_LIST_SIZE))
		return NULL;
	owner = strstr(strbuf_str(&list), field);
	if (!owner)
		return NULL;
	owner += strlen(field);
	owner += *owner == '[';
	owner[strcspn(owner, "]\t\n")] = '\0';
	return module_if_defining(debuginfo, module_name(debuginfo->arena, owner), function);
}

struct object *debuginfo_module_with(struct debuginfo *debuginfo, const char *function)
{
	const struct kernel *kernel = debuginfo->kernel;
	const char *bare = function + strspn(function, "_");
	struct object *module = NULL;

	if (!kernel || !kernel->modules)
		return NULL;
	/* Most functions start with their module's name. */
	table_each(entry, module_files(debuginfo))
		if (!module && starts_with(bare, entry.key) && bare[strlen(entry.key)] == '_')
			module = module_if_defining(debuginfo, entry.key, function);
	if (!module && kernel->build)
		module = module_listed_with(
			debuginfo,
			arena_printf(debuginfo->arena, "%s/Module.symvers", kernel->build), '\t',
			function);
	if (!module && kernel->running)
		module = module_listed_with(debuginfo, "/proc/kallsyms", ' ', function);
	return module;
}
