// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/elf/debug_file.h"

#include <zlib.h>

#include "debuginfo/dwarf/dwarf_sections.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/probed.h"
#include "lib/subprocess.h"
#include "machine/linux/packages.h"

#define SYSTEM_ROOT "/usr/lib/debug"

struct file_search {
	struct object *object;
	struct arena *arena;
	const char *build_id;
	struct strings roots;
	struct strings *tried;
	struct elf_file *found;
};

void debug_roots_of_user(struct arena *arena, struct strings *roots)
{
	char *rest = arena_strdup(arena, getenv("SONDE_DEBUGINFO_PATH") ?: "");

	for (const char *root; (root = strsep(&rest, ":"));)
		if (*root)
			vec_push(arena, roots, root);
}

static void start_search(struct file_search *search, struct object *object, const char *build_id,
			 struct strings *tried)
{
	struct arena *arena = object->data->arena;

	*search = (struct file_search){
		.object = object, .arena = arena, .build_id = build_id, .tried = tried
	};
	debug_roots_of_user(arena, &search->roots);
	if (object->data->root)
		vec_push(arena, &search->roots,
			 arena_printf(arena, "%s" SYSTEM_ROOT, object->data->root));
	vec_push(arena, &search->roots, SYSTEM_ROOT);
}

static bool is_same_build(const struct file_search *search, const struct elf_file *file)
{
	const struct object_data *data = search->object->data;
	struct supplement own;

	if (search->build_id && find_supplement(file, &own) && !*own.path)
		return streq(build_id_text(own.checksum, search->arena) ?: "", search->build_id);
	if (search->build_id)
		return streq(elf_file_build_id(file, search->arena) ?: "", search->build_id);
	return !data->debug_link || crc32_z(0, (const Bytef *)file->image.data, file->image.size) ==
					    data->debug_link_crc;
}

/* Returns what is wrong with it. */
static const char *try_file(struct file_search *search, const char *path)
{
	struct failure why;
	struct elf_file *file =
		path ? debuginfo_open(search->object->data->debuginfo, path, 0, &why) : NULL;

	if (!file)
		return " (unreadable)";
	if (!is_same_build(search, file))
		return " (of another build)";
	if (!binary_has_dwarf(file) && !elf_file_contents(file, ".debug_str").size)
		return " (without DWARF)";
	search->found = file;
	return "";
}

static __printf(2, 3) void try_path(struct file_search *search, const char *format, ...)
{
	const char *path, *flaw = "";
	va_list args;

	if (search->found)
		return;
	va_start(args, format);
	path = arena_vprintf(search->arena, format, args);
	va_end(args);
	/* A copy here spares the transfer. Only a build id shows that it is the right one. */
	if (file_exists(path) && (search->build_id || probed_is_here()))
		flaw = try_file(search, path);
	if (!search->found && !probed_is_here() && probed_exists(path))
		flaw = try_file(search, probed_copy(search->arena, path));
	vec_push(search->arena, search->tried, arena_printf(search->arena, "%s%s", path, flaw));
}

static void try_build_id(struct file_search *search)
{
	if (search->build_id)
		vec_each(root, &search->roots)
			try_path(search, "%s/.build-id/%.2s/%s.debug", root, search->build_id,
				 search->build_id + 2);
}

static void try_debug_link(struct file_search *search)
{
	const struct object *object = search->object;
	const char *link = object->data->debug_link, *view = object->data->root ?: "";
	const char *path = object->kind == OBJECT_PROGRAM ? object->name : object->path;
	int len;

	if (!link)
		return;
	len = folder_length(path);
	if (!streq(link, basename(path)))
		try_path(search, "%s%.*s/%s", view, len, path, link);
	try_path(search, "%s%.*s/.debug/%s", view, len, path, link);
	vec_each(root, &search->roots)
		try_path(search, "%s%.*s/%s", root, len, path, link);
}

static void try_vmlinux(struct file_search *search, const struct kernel *kernel)
{
	if (kernel->build)
		try_path(search, "%s/vmlinux", kernel->build);
	vec_each(root, &search->roots) {
		try_path(search, "%s/boot/vmlinux-%s", root, kernel->release);
		try_path(search, "%s/lib/modules/%s/vmlinux", root, kernel->release);
	}
	try_path(search, "/boot/vmlinux-%s", kernel->release);
}

/* Returns what follows the kernel's tree in a module's path, or NULL if it lies elsewhere. */
static const char *path_in_tree(const struct object *module)
{
	const struct kernel *kernel = module->data->debuginfo->kernel;

	if (!kernel || !kernel->modules || !module->path ||
	    !starts_with(module->path, kernel->modules))
		return NULL;
	return module->path + strlen(kernel->modules);
}

static void try_module_tree(struct file_search *search, const struct kernel *kernel)
{
	const char *path = path_in_tree(search->object);
	int len;

	if (!path)
		return;
	len = strlen(path) - (ends_with(path, ".ko") ? 0 : strlen(strrchr(path, '.') ?: ""));
	if (kernel->build && starts_with(path, "/kernel/"))
		try_path(search, "%s%.*s", kernel->build, len - (int)strlen("/kernel"),
			 path + strlen("/kernel"));
	vec_each(root, &search->roots) {
		try_path(search, "%s/lib/modules/%s%.*s", root, kernel->release, len, path);
		try_path(search, "%s/lib/modules/%s%.*s.debug", root, kernel->release, len, path);
	}
}

static void try_debuginfod(struct file_search *search)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	const char *argv[] = { "debuginfod-find", "debuginfo", search->build_id, NULL };
	struct failure why;
	STRBUF(output);

	if (search->found || !search->build_id || !servers || !*servers)
		return;
	log_verbose(1, "asking debuginfod for the DWARF of %s", object_title(search->object));
	if (!find_program(search->arena, argv[0])) {
		vec_push(search->arena, search->tried,
			 arena_printf(search->arena,
				      "not $DEBUGINFOD_URLS, which needs the package %s",
				      package_name(search->arena, "debuginfod")));
	} else if (subprocess_run(&(struct command){ .argv = argv }, &output, &why) ||
		   !output.len) {
		vec_push(search->arena, search->tried, servers);
	} else {
		/* The path is the last line, after any progress that was asked for. */
		strbuf_set_len(&output, output.len - 1);
		try_path(search, "%s",
			 strrchr(output.data, '\n') ? strrchr(output.data, '\n') + 1 : output.data);
	}
}

struct elf_file *object_debug_file(struct object *object)
{
	struct object_data *data = object->data;
	struct file_search search;

	if (data->debug_file_sought)
		return data->debug_file;
	start_search(&search, object, object->build_id, &data->debug_paths_tried);
	if (data->has_own_dwarf && data->file)
		search.found = data->file;
	else if (data->has_own_dwarf)
		try_path(&search, "%s", object->path);
	try_build_id(&search);
	if (object->kind == OBJECT_KERNEL)
		try_vmlinux(&search, data->debuginfo->kernel);
	else
		try_debug_link(&search);
	if (object->kind == OBJECT_MODULE)
		try_module_tree(&search, data->debuginfo->kernel);
	try_debuginfod(&search);
	data->debug_file_sought = true;
	data->debug_file = search.found;
	return search.found;
}

struct elf_file *object_alt_file(struct object *object, const char *name, const char *build_id)
{
	autofree char *user = realpath(object->data->debug_file->path, NULL);
	struct strings tried = {};
	struct file_search search;

	start_search(&search, object, build_id, &tried);
	try_build_id(&search);
	if (starts_with(name, SYSTEM_ROOT "/"))
		vec_each(root, &search.roots)
			try_path(&search, "%s%s", root, name + strlen(SYSTEM_ROOT));
	else if (name[0] == '/')
		try_path(&search, "%s", name);
	else if (user)
		try_path(&search, "%.*s/%s", folder_length(user), user, name);
	try_debuginfod(&search);
	return search.found;
}

static const char *find_remedy(const struct object *object)
{
	struct arena *arena = object->data->arena;
	const char *package = NULL;

	if (object->kind == OBJECT_MODULE && !object->path)
		return "build it with -g, and add the folder of its .ko file to $SONDE_DEBUGINFO_PATH";
	if (object->kind == OBJECT_KERNEL ||
	    (object->kind == OBJECT_MODULE && path_in_tree(object)))
		package = package_name(arena, "linux-image-%s-dbg",
				       object->data->debuginfo->kernel->release);
	else if (object->kind == OBJECT_PROGRAM && probed_is_here())
		package = package_with_debuginfo(arena, object->name);
	if (!package)
		return "build it with -g, and do not strip it";
	return arena_printf(arena, "install %s", package);
}

int fail_no_debug_file(const struct object *object, struct failure *why)
{
	STRBUF(tried);

	vec_each(path, &object->data->debug_paths_tried)
		strbuf_addf(&tried, "%s%s", path_index ? ", " : "; tried ", path);
	failure_set(why, "%s has no DWARF debuginfo%s", object_title(object), strbuf_str(&tried));
	if (!object->data->debug_remedy)
		object->data->debug_remedy = find_remedy(object);
	return remedy(why, "%s", object->data->debug_remedy);
}
