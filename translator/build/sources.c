// SPDX-License-Identifier: GPL-2.0
#include "translator/build/sources.h"

#include "lib/file.h"
#include "lib/paths.h"
#include "translator/build/tools.h"

static bool is_source(const char *name)
{
	return name[0] != '.' &&
	       (ends_with(name, ".c") || ends_with(name, ".h") || ends_with(name, ".S") ||
		ends_with(name, ".def") || streq(name, "Kbuild"));
}

/* Goes into subfolders. The paths are relative to data_folder(). */
static int list_sources(struct arena *arena, const char *part, struct strings *paths,
			struct failure *why)
{
	const char *folder = arena_printf(arena, "%s/runtime/%s", data_folder(), part);
	struct strings names = {};

	if (folder_list(arena, folder, &names)) {
		failure_set_errno(why, "cannot read Sonde's own files in %s", folder);
		return remedy(why, "install Sonde again");
	}
	vec_each(name, &names) {
		if (is_source(name))
			vec_push(arena, paths, arena_printf(arena, "runtime/%s/%s", part, name));
		else if (name[0] != '.' && is_folder(path_in(arena, folder, name)) &&
			 list_sources(arena, path_in(arena, part, name), paths, why))
			return -1;
	}
	return 0;
}

int sources_add_to_key(struct arena *arena, const char *part, struct cache_key *key,
		       struct failure *why)
{
	struct strings paths = {};
	STRBUF(text);

	if (list_sources(arena, part, &paths, why))
		return -1;
	vec_each(path, &paths) {
		strbuf_consume(&text, text.len);
		if (load_file(path_in(arena, data_folder(), path), &text, why))
			return -1;
		cache_key_add_string(key, path);
		cache_key_add(key, text.data, text.len);
	}
	return 0;
}

int sources_copy(struct arena *arena, const char *part, const char *folder, struct failure *why)
{
	struct strings paths = {};
	int n_c_files = 0;

	if (list_sources(arena, part, &paths, why))
		return -1;
	vec_each(path, &paths) {
		const char *copy = path_in(arena, folder, path);

		if (folder_create(arena_strndup(arena, copy, strrchr(copy, '/') - copy), 0700))
			return fail_errno(why, "cannot write in %s", folder);
		if (copy_file(path_in(arena, data_folder(), path), copy, why))
			return -1;
		n_c_files += ends_with(path, ".c");
	}
	return n_c_files;
}
