// SPDX-License-Identifier: GPL-2.0
/*
 * The libraries that a process maps, and those that the dynamic linker is likely to load for a
 * program. With a target, a run probes what that really maps, so the guess only has to be close.
 */

#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "debuginfo/program/process.h"
#include "lib/probed.h"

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
	const struct library_hints *hints;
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
	const struct object_data *data = search->program->data;
	struct object *file = debuginfo_program(data->debuginfo, path, data->root_pid, &ignored);

	if (!file || file->cpu != search->program->cpu)
		return NULL;
	return file->pointer_size == search->program->pointer_size ? file : NULL;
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
	library = library							     ?:
			  try_folders(search, search->hints->folders, program, name) ?:
			  try_folders(search, runpath, user, name)		     ?:
			  try_cache(search, name);
	for (const char *const *folder = program->cpu->library_folders; !library && *folder;
	     folder++)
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

static const char *library_name(const struct object *library)
{
	return dynamic_string(library, DT_SONAME) ?: basename(library->name);
}

/* The dynamic linker picks among these by the CPU that it runs on. */
static void add_copies_for_other_cpus(struct search *search, const char *name,
				      const struct object *library)
{
	const char *variant = strstr(library->name, "/glibc-hwcaps/");
	const char *folder = literal_pattern(
		search->arena,
		arena_strndup(search->arena, library->name,
			      variant ? variant - library->name : folder_length(library->name)));
	struct strings paths = {};

	probed_list(search->arena, ASK_MATCHES,
		    arena_printf(search->arena, "%s/glibc-hwcaps/*/%s", folder, basename(name)),
		    &paths);
	probed_list(search->arena, ASK_MATCHES,
		    arena_printf(search->arena, "%s/%s", folder, basename(name)), &paths);
	vec_each(path, &paths) {
		struct object *copy = try_file(search, path);

		if (copy && !is_known(search, "", copy))
			vec_push(search->arena, &search->found, { name, copy });
	}
}

static void add_named(struct search *search, const struct object *user, const char *name)
{
	struct object *library =
		is_known(search, name, NULL) ? NULL : find_library(search, user, name);

	if (!library)
		return;
	add_library(search, strchr(name, '/') ? library_name(library) : name, library);
	add_copies_for_other_cpus(search, name, library);
}

static void add_needed(struct search *search, const struct object *user)
{
	struct strings needed = {};

	dynamic_strings(user, DT_NEEDED, &needed);
	vec_each(name, &needed)
		add_named(search, user, name);
}

static void add_preloaded(struct search *search)
{
	char *rest = arena_strdup(search->arena, search->hints->preloads ?: "");

	for (const char *name; (name = strsep(&rest, ": "));)
		if (*name)
			add_named(search, search->program, name);
}

/* With musl, that is the C library too. */
static void add_interpreter(struct search *search)
{
	struct bytes path = elf_file_contents(search->program->data->file, ".interp");
	struct object *linker =
		path.size ? try_file(search, arena_strndup(search->arena, path.data, path.size)) :
			    NULL;

	if (linker)
		add_library(search, library_name(linker), linker);
}

bool file_goes_by(const char *path, const char *name, const char *pattern)
{
	size_t len = strlen(pattern);

	return path_matches(pattern, name) || path_matches(pattern, path) ||
	       (!strncmp(name, pattern, len) && name[len] == '.') ||
	       (strchr(pattern, '/') && probed_same_file(pattern, path));
}

bool object_goes_by(const struct object *object, const char *pattern)
{
	return file_goes_by(object->name, library_name(object), pattern);
}

/* A file that cannot be read must not be taken for the one that has its name now. */
static int add_mapped(struct search *search, int pid, const char *pattern, struct failure *why)
{
	struct mapped_files files = {};

	process_files(search->arena, pid, &files);
	vec_each_ref(file, &files) {
		struct object *object =
			debuginfo_mapped_file(search->program->data->debuginfo, file, pid, why);

		if (object && !is_known(search, "", object) &&
		    !streq(object->name, search->program->name))
			vec_push(search->arena, &search->found, { library_name(object), object });
		if (object || probed_is_readable(file->path) || starts_with(file->name, "/memfd:"))
			continue;
		if (file_goes_by(file->name, basename(file->name), pattern)) {
			failure_set(
				why,
				"process %d still runs a copy of '%s' that has been deleted or replaced",
				pid, file->name);
			return remedy(why, "only root can read that copy; or restart the process");
		}
	}
	return 0;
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

static void add_likely(struct search *search)
{
	add_preloaded(search);
	add_interpreter(search);
	add_needed(search, search->program);
	vec_each(library, &search->found)
		add_needed(search, library.object);
}

static int collect(struct search *search, const char *pattern, struct objects *libraries,
		   struct failure *why)
{
	uint32_t before = libraries->n;
	struct object *opened_later = NULL;

	vec_each(pid, &search->hints->processes)
		if (add_mapped(search, pid, pattern, why) && search->hints->only_mapped)
			return LIBRARY_UNREADABLE;
	if (!search->hints->only_mapped || !search->found.n)
		add_likely(search);
	vec_each(library, &search->found)
		if (file_goes_by(library.object->name, library.name, pattern))
			vec_push(search->arena, libraries, library.object);
	if (libraries->n == before && !is_glob(pattern))
		opened_later = find_library(search, search->program, pattern);
	if (opened_later)
		vec_push(search->arena, libraries, opened_later);
	return libraries->n > before ? 0 : fail_unknown(search, pattern, why);
}

int object_libraries(struct object *program, const struct library_hints *hints, const char *pattern,
		     struct objects *libraries, struct failure *why)
{
	struct search search = { .arena = program->data->arena,
				 .program = program,
				 .hints = hints };
	int status;

	probed_read(arena_printf(search.arena, "%s" LINKER_CACHE, program->data->root ?: ""),
		    &search.cache, MAX_LINKER_CACHE);
	status = collect(&search, pattern, libraries, why);
	strbuf_deinit(&search.cache);
	return status;
}
