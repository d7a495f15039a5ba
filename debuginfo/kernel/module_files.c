// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/module_files.h"

#include "debuginfo/elf/debug_file.h"
#include "debuginfo/object.h"
#include "debuginfo/kernel/running.h"
#include "lib/probed.h"

#define MAX_LIST_SIZE (64 << 20)

static const char *const module_suffixes[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz" };

static size_t suffix_length(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(module_suffixes); i++)
		if (ends_with(path, module_suffixes[i]))
			return strlen(module_suffixes[i]);
	return 0;
}

bool is_module_path(const char *path)
{
	return suffix_length(path);
}

char *module_name(struct arena *arena, const char *path)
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
	const char *rival = table_get(&debuginfo->module_files, name);
	char *copy = arena_strdup(debuginfo->arena, path);
	bool wins = !rival || strstr(path, "/updates/");

	if (wins)
		table_set(debuginfo->arena, &debuginfo->module_files, name, copy);
	if (rival)
		vec_push(debuginfo->arena, &debuginfo->replaced_module_files, wins ? rival : copy);
}

const struct table *module_files(struct debuginfo *debuginfo)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct strings paths = {};

	if (!debuginfo->module_files.entries.n && debuginfo->kernel && debuginfo->kernel->modules)
		probed_list(&arena, ASK_FILES, debuginfo->kernel->modules, &paths);
	vec_each(path, &paths)
		if (is_module_path(path))
			add_file(debuginfo, path);
	return &debuginfo->module_files;
}

static void add_if_named(struct arena *arena, const char *path, const char *name,
			 struct strings *paths)
{
	const char *real = NULL;

	if (is_module_path(path) && streq(module_name(arena, path), name))
		real = probed_string(arena, ASK_REAL_PATH, path);
	if (real)
		vec_push(arena, paths, real);
}

/* The folders may be a glob. */
static void add_from(struct arena *arena, const char *folders, const char *name,
		     struct strings *paths)
{
	struct strings found = {};

	probed_list(arena, ASK_MATCHES, arena_printf(arena, "%s/*.ko*", folders), &found);
	vec_each(path, &found)
		add_if_named(arena, path, name, paths);
}

void module_candidates(struct debuginfo *debuginfo, const char *name, struct strings *paths)
{
	const char *installed = table_get(module_files(debuginfo), name);
	struct arena *arena = debuginfo->arena;
	struct strings roots = {};

	if (installed)
		vec_push(arena, paths, installed);
	vec_each(path, &debuginfo->replaced_module_files)
		if (streq(module_name(arena, path), name))
			vec_push(arena, paths, path);
	add_from(arena, ".", name, paths);
	debug_roots_of_user(arena, &roots);
	vec_each(root, &roots)
		add_from(arena, root, name, paths);
	add_from(arena,
		 arena_printf(arena, "/var/lib/dkms/*/*/%s/*/module", debuginfo->kernel->release),
		 name, paths);
}

bool module_is_built_in(struct debuginfo *debuginfo, const char *name)
{
	const struct kernel *kernel = debuginfo->kernel;
	STRBUF(list);

	if (!kernel->modules ||
	    probed_read(arena_printf(debuginfo->arena, "%s/modules.builtin", kernel->modules),
			&list, MAX_LIST_SIZE))
		return kernel->running && running_has_built_in(name);
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n"));)
		if (*line && streq(module_name(debuginfo->arena, line), name))
			return true;
	return false;
}
