// SPDX-License-Identifier: GPL-2.0
/* Finds a program's libraries the way the dynamic linker does, without running anything. */
#include <fnmatch.h>

#include "debuginfo/cpu.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "debuginfo/process.h"
#include "lib/file.h"

#define LINKER_CACHE "/etc/ld.so.cache"
#define MAX_LINKER_CACHE (64 << 20)

/* The cache has a header, then entries that each hold the offsets of a name and a path. */
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_SIZE 48
#define CACHE_ENTRY_SIZE 24

struct library {
	const char *name; /* as it was asked for */
	struct object *object;
};

struct search {
	struct arena *arena;
	struct object *program;
	struct strbuf cache;
	VEC(struct library) found;
};

/* Appends the strings that the dynamic section has under a tag. */
static void dynamic_strings(const struct object *object, int64_t tag, struct strings *strings)
{
	const struct elf_file *file = object->data->file;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section_of_type(file, SHT_DYNAMIC, &header), NULL);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == tag)
			vec_push(object->data->arena, strings,
				 elf_strptr(file->elf, header.sh_link, entry.d_un.d_val) ?: "");
}

static const char *dynamic_string(const struct object *object, int64_t tag)
{
	struct strings strings = {};

	dynamic_strings(object, tag, &strings);
	return strings.n ? strings.v[0] : NULL;
}

static struct object *try_file(const struct search *search, const char *path)
{
	struct failure ignored;

	return debuginfo_program(search->program->data->debuginfo, path, 0, &ignored);
}

/* The folders are separated by colons. $ORIGIN is the folder of their owner. */
static struct object *try_folders(const struct search *search, const char *folders,
				  const struct object *owner, const char *name)
{
	char *rest = folders ? arena_strdup(search->arena, folders) : NULL;
	struct object *library = NULL;

	for (const char *folder; !library && (folder = strsep(&rest, ":"));) {
		size_t origin = starts_with(folder, "$ORIGIN")	 ? strlen("$ORIGIN") :
				starts_with(folder, "${ORIGIN}") ? strlen("${ORIGIN}") :
								   0;

		library = try_file(search, arena_printf(search->arena, "%.*s%s/%s",
							origin ? folder_length(owner->name) : 0,
							owner->name,
							*folder ? folder + origin : ".", name));
	}
	return library;
}

static struct object *try_cache(const struct search *search, const char *name)
{
	struct bytes cache = { strbuf_str(&search->cache), search->cache.len };
	size_t count = starts_with(cache.data, CACHE_MAGIC) ?
			       bytes_number(cache, strlen(CACHE_MAGIC), 4) :
			       0;
	struct object *library = NULL;

	for (size_t at = CACHE_HEADER_SIZE; !library && count-- && at < cache.size;
	     at += CACHE_ENTRY_SIZE) {
		size_t key = bytes_number(cache, at + 4, 4), path = bytes_number(cache, at + 8, 4);

		if (key < cache.size && path < cache.size && streq(cache.data + key, name))
			library = try_file(search, cache.data + path);
	}
	return library;
}

static struct object *find_library(const struct search *search, const struct object *user,
				   const char *name)
{
	const char *runpath = dynamic_string(user, DT_RUNPATH);
	const struct object *program = search->program;
	struct object *library = NULL;

	if (strchr(name, '/'))
		return try_file(search, name);
	if (!runpath)
		library = try_folders(search, dynamic_string(user, DT_RPATH), user, name) ?:
				  try_folders(search, dynamic_string(program, DT_RPATH), program,
					      name);
	library = library								?:
			  try_folders(search, getenv("LD_LIBRARY_PATH"), program, name) ?:
			  try_folders(search, runpath, user, name)			?:
			  try_cache(search, name);
	for (const char *const *folder = cpu_library_folders; !library && *folder; folder++)
		library = try_folders(search, *folder, program, name);
	return library;
}

static bool is_known(const struct search *search, const char *name, const struct object *object)
{
	vec_each_ref(library, &search->found)
		if (streq(library->name, name) || library->object == object)
			return true;
	return false;
}

static void add_library(struct search *search, const char *name, struct object *object)
{
	if (object && !streq(object->name, search->program->name) &&
	    !is_known(search, name, object))
		vec_push(search->arena, &search->found, { name, object });
}

static void add_needed(struct search *search, const struct object *user)
{
	struct strings needed = {};

	dynamic_strings(user, DT_NEEDED, &needed);
	vec_each(name, &needed)
		if (!is_known(search, name, NULL))
			add_library(search, name, find_library(search, user, name));
}

static void add_mapped(struct search *search, int pid)
{
	struct mapped_files files = {};
	struct failure ignored;

	process_files(search->arena, pid, &files);
	vec_each_ref(file, &files) {
		struct object *object = debuginfo_mapped_file(search->program->data->debuginfo,
							      file, pid, &ignored);

		if (object)
			add_library(search,
				    dynamic_string(object, DT_SONAME) ?: basename(file->name),
				    object);
	}
}

static bool library_matches(const struct library *library, const char *pattern)
{
	size_t len = strlen(pattern);

	return path_matches(pattern, library->name) ||
	       path_matches(pattern, library->object->name) ||
	       (!strncmp(library->name, pattern, len) && library->name[len] == '.') ||
	       (strchr(pattern, '/') && same_file(pattern, library->object->name));
}

static int fail_unknown(const struct search *search, const char *pattern, struct failure *why)
{
	STRBUF(names);

	failure_set(why, "%s uses no library that matches '%s'", object_title(search->program),
		    pattern);
	vec_each(library, &search->found)
		strbuf_addf(&names, "%s%s", library_index ? ", " : "it uses ", library.name);
	return remedy(why, "%s%sname a library that it opens later by its path", strbuf_str(&names),
		      names.len ? "; " : "");
}

int object_libraries(struct object *program, int pid, const char *pattern,
		     struct objects *libraries, struct failure *why)
{
	struct search search = { .arena = program->data->arena, .program = program };
	uint32_t before = libraries->n;
	struct object *opened_later = NULL;

	file_read(LINKER_CACHE, &search.cache, MAX_LINKER_CACHE);
	if (pid)
		add_mapped(&search, pid);
	add_needed(&search, program);
	vec_each(library, &search.found) {
		add_needed(&search, library.object);
		if (library_matches(&library, pattern))
			vec_push(search.arena, libraries, library.object);
	}
	if (libraries->n == before && !is_glob(pattern))
		opened_later = find_library(&search, program, pattern);
	if (opened_later)
		vec_push(search.arena, libraries, opened_later);
	strbuf_deinit(&search.cache);
	return libraries->n > before ? 0 : fail_unknown(&search, pattern, why);
}
