// SPDX-License-Identifier: GPL-2.0
#include "translator/build/module.h"

#include <stdio.h>

#include "translator/build/kbuild.h"
#include "translator/build/object.h"

/* A row of the section __versions. */
struct version {
	uint64_t crc;
	char name[MODULE_NAME_SIZE];
};

static char *find_text(const struct strbuf *module, const char *section_name, const char *text)
{
	const Elf64_Shdr *section = object_find_section(module, section_name);

	if (!section)
		return NULL;
	return memmem(object_contents(module, section), section->sh_size, text, strlen(text) + 1);
}

int module_set_name(struct strbuf *module, const char *name, struct failure *why)
{
	char *field = find_text(module, ".gnu.linkonce.this_module", RUNTIME_NAME);
	char *old_tag = find_text(module, ".modinfo", "name=" RUNTIME_NAME);
	char tag[sizeof("name=") - 1 + MODULE_NAME_SIZE] = {};

	if (!field || !old_tag)
		return fail_internally(why, "the runtime's module has no name");
	memset(field, 0, MODULE_NAME_SIZE);
	snprintf(field, MODULE_NAME_SIZE, "%s", name);
	/* The kernel skips the NULs between tags. */
	memset(old_tag, 0, strlen(old_tag));
	snprintf(tag, sizeof(tag), "name=%s", name);
	object_append(module, ".modinfo", tag, sizeof(tag));
	return 0;
}

static bool has_version(const struct strbuf *module, const Elf64_Shdr *section, const char *name)
{
	const struct version *versions = object_contents(module, section);

	for (size_t i = 0; i < section->sh_size / sizeof(*versions); i++)
		if (streq(versions[i].name, name))
			return true;
	return false;
}

/* A line of Module.symvers is the CRC, the symbol and more, with tabs between. */
static const char *find_export(struct arena *arena, const struct strbuf *exports, const char *name)
{
	const char *field = arena_printf(arena, "\t%s\t", name);
	const char *at = strstr(strbuf_str(exports), field);

	while (at && at > exports->data && at[-1] != '\n')
		at--;
	return at;
}

static int fail_unprovided(const struct kernel *kernel, const char *name, bool has_embedded_c,
			   struct failure *why)
{
	if (!has_embedded_c)
		return fail_internally(why, "neither kernel %s nor the runtime provides %s",
				       kernel->release, name);
	failure_set(why, "the embedded C uses '%s', which kernel %s does not export", name,
		    kernel->release);
	return remedy(why, "use only what its Module.symvers lists; @var reads any variable");
}

int module_add_versions(struct arena *arena, struct strbuf *module, const struct kernel *kernel,
			bool has_embedded_c, struct failure *why)
{
	const Elf64_Shdr *section = object_find_section(module, "__versions");
	struct symbols symbols = object_symbols(module);
	STRBUF(exports);
	STRBUF(added);

	vec_each_ref(symbol, &symbols) {
		const char *name = symbols.names + symbol->st_name, *line;
		struct version version = {};

		if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL ||
		    (section && has_version(module, section, name)))
			continue;
		if (!exports.len &&
		    load_file(path_in(arena, kernel->build, "Module.symvers"), &exports, why))
			return -1;
		line = find_export(arena, &exports, name);
		if (!line)
			return fail_unprovided(kernel, name, has_embedded_c, why);
		version.crc = strtoull(line, NULL, 16);
		snprintf(version.name, sizeof(version.name), "%s", name);
		strbuf_add(&added, &version, sizeof(version));
	}
	if (section && added.len)
		object_append(module, "__versions", added.data, added.len);
	return 0;
}
