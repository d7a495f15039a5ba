// SPDX-License-Identifier: GPL-2.0
/* Reads a compiled script, and finds the tables of its manifest. */
#include "console/live/module.h"

#include "lib/elf/buffer.h"
#include "lib/file.h"
#include "runtime/abi/agent.h"

#define MAX_IMAGE (SONDE_MAX_MESSAGE - sizeof(struct sonde_load_message))
#define BUILD_AGAIN "build it again from its script, with -p4"

static int foreign(const struct module *module, const char *reason, struct failure *why)
{
	failure_set(why, "%s is not a Sonde module: %s", module->path, reason);
	return remedy(why, "`sonde -p4 -m NAME SCRIPT` makes one");
}

static int damaged(const struct module *module, const char *part, struct failure *why)
{
	failure_set(why, "%s is damaged: its manifest has a bad %s", module->path, part);
	return remedy(why, BUILD_AGAIN);
}

/* Returns a copy, since the section need not be aligned in the file. */
static const struct sonde_manifest *find_manifest(struct arena *arena, const struct module *module,
						  size_t *size, struct failure *why)
{
	const struct strbuf *image = &module->image;
	const Elf64_Shdr *section;

	if (!is_elf64(strbuf_bytes(image))) {
		foreign(module, "it is not a 64-bit ELF file", why);
		return NULL;
	}
	if (!is_whole_elf64(strbuf_bytes(image))) {
		failure_set(why, "%s is truncated or damaged", module->path);
		failure_set_remedy(why, "copy it again, or " BUILD_AGAIN);
		return NULL;
	}
	section = elf_buffer_section(image, SONDE_MANIFEST_SECTION);
	if (!section) {
		foreign(module, "it has no " SONDE_MANIFEST_SECTION " section", why);
		return NULL;
	}
	*size = section->sh_size;
	return arena_memdup(arena, image->data + section->sh_offset, *size);
}

static int check_header(const struct module *module, const struct sonde_manifest *manifest,
			size_t size, struct failure *why)
{
	if (size < sizeof(*manifest) ||
	    memcmp(manifest->magic, SONDE_MANIFEST_MAGIC, sizeof(manifest->magic)) != 0)
		return damaged(module, "header", why);
	if (manifest->version != SONDE_FORMAT_VERSION) {
		failure_set(why, "%s was made by %s Sonde: its format is %u, and this one's is %u",
			    module->path,
			    manifest->version > SONDE_FORMAT_VERSION ? "a newer" : "an older",
			    manifest->version, SONDE_FORMAT_VERSION);
		return remedy(why, "run it with the Sonde that made it, or " BUILD_AGAIN);
	}
	if (manifest->runtime >= SONDE_N_RUNTIMES ||
	    manifest->n_tables > (size - sizeof(*manifest)) / sizeof(manifest->tables[0]))
		return damaged(module, "header", why);
	for (u32 i = 0; i < MIN(manifest->n_tables, (u32)SONDE_N_TABLES); i++) {
		const struct sonde_extent *table = &manifest->tables[i];

		if (table->offset % 8 || table->offset + table->count * sonde_row_size(i) > size)
			return damaged(module, "header", why);
	}
	return 0;
}

static const void *rows(const struct sonde_manifest *manifest, enum sonde_table table, u32 *count)
{
	bool present = table < manifest->n_tables;

	*count = present ? manifest->tables[table].count : 0;
	return (const char *)manifest + (present ? manifest->tables[table].offset : 0);
}

int module_take_manifest(struct module *module, const struct sonde_manifest *manifest, size_t size,
			 struct failure *why)
{
	const char *bad;

	if (check_header(module, manifest, size, why))
		return -1;
	module->runtime = manifest->runtime;
	module->strings.v = rows(manifest, SONDE_TABLE_STRINGS, &module->strings.n);
	module->sites.v = rows(manifest, SONDE_TABLE_SITES, &module->sites.n);
	module->formats.v = rows(manifest, SONDE_TABLE_FORMATS, &module->formats.n);
	module->places.v = rows(manifest, SONDE_TABLE_PLACES, &module->places.n);
	module->globals.v = rows(manifest, SONDE_TABLE_GLOBALS, &module->globals.n);
	module->calls.v = rows(manifest, SONDE_TABLE_CALLS, &module->calls.n);
	module->limits.v = rows(manifest, SONDE_TABLE_LIMITS, &module->limits.n);
	module->settings.v = rows(manifest, SONDE_TABLE_SETTINGS, &module->settings.n);
	bad = manifest->release < module->strings.n ? module_bad_table(module) : "header";
	if (bad)
		return damaged(module, bad, why);
	module->release = module_text(module, manifest->release);
	return 0;
}

int module_read(struct arena *arena, const char *path, struct module *module, struct failure *why)
{
	const struct sonde_manifest *manifest;
	size_t size;

	*module = (struct module){ .path = path };
	if (file_read(path, &module->image, MAX_IMAGE))
		return fail_errno(why, "cannot read %s", path);
	manifest = find_manifest(arena, module, &size, why);
	return manifest ? module_take_manifest(module, manifest, size, why) : -1;
}

void module_deinit(struct module *module)
{
	strbuf_deinit(&module->image);
}
