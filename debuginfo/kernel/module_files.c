// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/module_files.h"

#include <dirent.h>
#include <glob.h>

#include "debuginfo/elf/debug_file.h"
#include "debuginfo/object.h"
#include "debuginfo/kernel/running.h"
#include "lib/file.h"

#define MAX_LIST_SIZE (64 << 20)
#define MAX_TREE_DEPTH 16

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

static void add_if_named(struct arena *arena, const char *path, const char *name,
			 struct strings *paths)
{
	autofree char *real = NULL;

	if (is_module_path(path) && streq(module_name(arena, path), name))
		real = realpath(path, NULL);
	if (real)
		vec_push(arena, paths, arena_strdup(arena, real));
}

/* The folders may be a glob. */
static void add_from(struct arena *arena, const char *folders, const char *name,
		     struct strings *paths)
{
	glob_t found;

	if (glob(arena_printf(arena, "%s/*.ko*", folders), 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_if_named(arena, found.gl_pathv[i], name, paths);
	globfree(&found);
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
	    file_read(arena_printf(debuginfo->arena, "%s/modules.builtin", kernel->modules), &list,
		      MAX_LIST_SIZE))
		return kernel->running && running_has_built_in(name);
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n"));)
		if (*line && streq(module_name(debuginfo->arena, line), name))
			return true;
	return false;
}
