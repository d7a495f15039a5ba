// SPDX-License-Identifier: GPL-2.0
#include "console/live/images.h"

#include <sys/mman.h>
#include <unistd.h>

#include "debuginfo/code/folded.h"
#include "debuginfo/names.h"
#include "debuginfo/program/process.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/probed.h"

#define MAX_IMAGES (1 << 24)

void images_deinit(struct images *images)
{
	debuginfo_destroy(images->debuginfo);
	vec_each(fd, &images->memory_files)
		close(fd);
	arena_deinit(&images->arena);
}

static struct debuginfo *debuginfo_of(struct images *images)
{
	if (!images->debuginfo) {
		images->debuginfo = debuginfo_create(
			&images->arena, images->machine ? &images->machine->kernel : NULL);
		debuginfo_follow_run(images->debuginfo);
	}
	return images->debuginfo;
}

static bool adopt(struct image *image, struct object *object)
{
	if (object && (!*image->build_id || streq(image->build_id, object->build_id ?: "")))
		image->object = object;
	return image->object;
}

static bool try_program(struct images *images, struct image *image, const char *path)
{
	const struct mapped_file file = { .name = path, .path = path };
	struct failure ignored;

	return adopt(image, debuginfo_mapped_file(debuginfo_of(images), &file, 0, &ignored));
}

static bool try_module(struct images *images, struct image *image, const char *name)
{
	struct objects modules = {};
	struct failure ignored;

	return !debuginfo_modules(debuginfo_of(images), name, &modules, &ignored) &&
	       streq(modules.v[0]->name, image->name) && adopt(image, modules.v[0]);
}

static void seek_module(struct images *images, struct image *image)
{
	struct failure ignored;

	if (streq(image->name, "kernel")) {
		adopt(image, debuginfo_kernel(debuginfo_of(images), &ignored));
		return;
	}
	vec_each(path, images->hints)
		if (strstr(path, ".ko") && try_module(images, image, path))
			return;
	try_module(images, image, image->name);
}

static void seek_program(struct images *images, struct image *image)
{
	if (try_program(images, image, image->name))
		return;
	vec_each(path, images->hints)
		if (*image->build_id && try_program(images, image, path))
			return;
}

void image_report_missing(struct image *image)
{
	if (image->kind == SONDE_IMAGE_FILE && !image->object && !image->reported)
		log_warning(
			"no symbols for %s: it is gone, or is another build here; -d can name a copy",
			image->name);
	image->reported = true;
}

struct object *image_object(struct images *images, struct image *image)
{
	if (image->object || image->sought)
		return image->object;
	image->sought = true;
	if (image->kind == SONDE_IMAGE_FILE)
		seek_program(images, image);
	else if (image->kind == SONDE_IMAGE_KERNEL && images->machine)
		seek_module(images, image);
	return image->object;
}

static void open_contents(struct images *images, struct image *image, const char *contents,
			  size_t size)
{
	int fd = memfd_create("sonde-image", MFD_CLOEXEC);
	const struct probed_files *probed;

	if (fd < 0)
		return;
	vec_push(&images->arena, &images->memory_files, fd);
	/* This one file is ours, whichever machine is probed. */
	probed = probed_set(NULL);
	if (!write_all(fd, contents, size))
		try_program(images, image, arena_printf(&images->arena, "/proc/self/fd/%d", fd));
	probed_set(probed);
}

/*
 * A file is opened at once: it may soon be deleted, and so may the process that leads to it.
 * Without a build id, only that process can say which file the name means.
 */
static void open_file(struct images *images, struct image *image, int pid)
{
	const bool can_ask = pid && images->machine && !images->machine->ops->is_disposable;
	struct failure ignored;

	if ((*image->build_id || !can_ask) && try_program(images, image, image->name))
		return;
	if (can_ask)
		adopt(image, debuginfo_program(debuginfo_of(images), image->name, pid, &ignored));
}

struct image *images_module(struct images *images, const char *name)
{
	struct image *image = table_get(&images->modules, name);

	if (image)
		return image;
	image = arena_new(&images->arena, struct image);
	image->kind = SONDE_IMAGE_KERNEL;
	image->name = arena_strdup(&images->arena, name);
	image->build_id = "";
	table_set(&images->arena, &images->modules, image->name, image);
	return image;
}

struct image *images_find(const struct images *images, u32 id)
{
	return id < images->numbered.n ? images->numbered.v[id] : NULL;
}

/* Returns what follows a string, or NULL if it does not end. */
static const char *after_string(const char *text, const char *end)
{
	const char *nul = text && text < end ? memchr(text, '\0', end - text) : NULL;

	return nul ? nul + 1 : NULL;
}

struct image *images_add(struct images *images, const struct sonde_image_record *record)
{
	const char *name = (const char *)(record + 1);
	const char *end = (const char *)record + record->header.size;
	const char *build_id = after_string(name, end), *contents = after_string(build_id, end);
	struct arena *arena = &images->arena;
	struct image *image;

	if (!contents || record->contents_size > end - contents || record->image >= MAX_IMAGES ||
	    record->kind > SONDE_IMAGE_KERNEL)
		return NULL;
	image = images_find(images, record->image);
	if (image)
		return image;
	image = arena_new(arena, struct image);
	image->kind = record->kind;
	image->name = arena_strdup(arena, name);
	image->build_id = arena_strdup(arena, build_id);
	while (images->numbered.n <= record->image)
		vec_push(arena, &images->numbered, NULL);
	images->numbered.v[record->image] = image;
	if (image->kind == SONDE_IMAGE_KERNEL)
		table_set(arena, &images->modules, image->name, image);
	else if (image->kind == SONDE_IMAGE_MEMORY)
		open_contents(images, image, contents, record->contents_size);
	else
		open_file(images, image, (int)record->pid);
	return image;
}

const char *readable_name(struct arena *arena, struct object *object,
			  const struct symtab_entry *symbol)
{
	const struct symbols folded = folded_functions(object, symbol);
	const char *name = symtab_name(object_symtab(object), symbol);
	const char *all_names = folded_name(object, &folded);

	if (all_names || !is_mangled(name))
		return all_names ?: name;
	return arena_printf(arena, "%s%s", source_name(arena, name), name + stem_length(name));
}
