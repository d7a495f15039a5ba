// SPDX-License-Identifier: GPL-2.0
#include "translator/foreign_files.h"

#include "lib/file.h"
#include "lib/log.h"
#include "lib/subprocess.h"
#include "lib/table.h"

#define USUAL_DATA_FOLDERS "/usr/local/share:/usr/share"
#define LIBRARY_SUFFIX "/systemtap/tapset"
#define MAX_DEPTH 4

/* Each prints the files of the packages that hold SystemTap's library, one on a line. */
static const char *const owner_queries[][5] = {
	{ "dpkg-query", "-L", "systemtap-common" },
	{ "rpm", "-ql", "systemtap-devel", "systemtap-client" },
	{ "pacman", "-Qlq", "systemtap" },
};

/* Folders of these names hold the tapsets for one CPU. */
static const char *const cpu_folders[] = {
	"aarch64", "arm",   "arm64",   "i386",	"i686", "ia64",	 "mips",
	"powerpc", "ppc64", "ppc64le", "riscv", "s390", "s390x", "x86_64",
};

struct listing {
	struct arena *arena;
	const struct cpu *cpu;
	struct table own; /* SystemTap's files, by path */
	struct strings *paths;
};

void systemtap_folders(struct arena *arena, const char *name, struct strings *folders)
{
	const char *wanted = getenv("XDG_DATA_DIRS");
	char *rest = arena_strdup(arena, wanted && *wanted ? wanted : USUAL_DATA_FOLDERS);

	for (const char *data; (data = strsep(&rest, ":"));) {
		const char *folder = arena_printf(arena, "%s/systemtap/%s", data, name);

		if (*data == '/' && is_folder(folder))
			vec_push(arena, folders, folder);
	}
}

/* SystemTap always brings one of these, and no other package does. */
static bool has_systemtap(struct arena *arena, const char *top)
{
	return is_folder(arena_printf(arena, "%s/linux", top)) ||
	       is_folder(arena_printf(arena, "%s/../runtime", top));
}

const char *systemtap_library_of(struct arena *arena, const char *folder)
{
	autofree char *real = realpath(folder, NULL);
	const char *at = real ? strstr(real, LIBRARY_SUFFIX) : NULL, *top;

	if (!at)
		return NULL;
	at += strlen(LIBRARY_SUFFIX);
	top = arena_strndup(arena, real, at - real);
	return (!*at || *at == '/') && has_systemtap(arena, top) ? top : NULL;
}

static bool is_tapset(const char *path)
{
	return ends_with(path, ".stp") || ends_with(path, ".stpm");
}

/* Returns whether a package manager knows of any in that folder. */
static bool find_own_files(struct listing *listing, const char *top)
{
	const char *start = arena_printf(listing->arena, "%s/", top);

	for (size_t i = 0; i < ARRAY_SIZE(owner_queries) && !listing->own.entries.n; i++) {
		struct failure ignored;
		STRBUF(output);

		subprocess_run(&(struct command){ .argv = owner_queries[i] }, &output, &ignored);
		for (char *rest = strbuf_copy(&output, listing->arena), *line;
		     (line = strsep(&rest, "\n"));)
			if (starts_with(line, start) && is_tapset(line))
				table_set(listing->arena, &listing->own, line, line);
	}
	return listing->own.entries.n;
}

static bool is_for_other_cpu(const struct cpu *cpu, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpu_folders); i++)
		if (streq(name, cpu_folders[i]))
			return !streq(name, cpu->name);
	return false;
}

static void list_folder(struct listing *listing, const char *folder, unsigned int depth)
{
	struct strings names = {};

	folder_list(listing->arena, folder, &names);
	vec_each(name, &names) {
		const char *path = arena_printf(listing->arena, "%s/%s", folder, name);

		if (name[0] == '.' || table_get(&listing->own, path))
			continue;
		if (is_tapset(name))
			vec_push(listing->arena, listing->paths, path);
		else if (depth < MAX_DEPTH && !is_for_other_cpu(listing->cpu, name))
			list_folder(listing, path, depth + 1);
	}
}

void foreign_files_list(struct arena *arena, const struct cpu *cpu, const char *folder,
			struct strings *paths)
{
	struct listing listing = { .arena = arena, .cpu = cpu, .paths = paths };
	autofree char *top = realpath(folder, NULL);

	if (!top)
		return;
	if (has_systemtap(arena, top) && !find_own_files(&listing, top))
		log_verbose(1, "leaving out %s: no package says which files there are SystemTap's",
			    top);
	else
		list_folder(&listing, top, 0);
}
