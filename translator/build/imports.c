// SPDX-License-Identifier: GPL-2.0
#include "translator/build/imports.h"

#include <stdio.h>

#include "lib/elf/buffer.h"
#include "lib/table.h"
#include "translator/build/tools.h"

/* All that the runtime leaves for a script to define. */
#define SCRIPT_SYMBOL "sonde_script"

#define VERSIONS "__versions"
#define EXTENDED_CRCS "__version_ext_crcs"
#define EXTENDED_NAMES "__version_ext_names"

struct import {
	const char *name;
	bool exported;
	uint32_t crc;
};

struct imports {
	VEC_FIELDS(struct import);
};

/* A line of Module.symvers is the CRC, the symbol and more, with tabs between. */
static void find_exports(struct arena *arena, struct imports *imports, char *lines)
{
	struct table wanted = {};

	vec_each_ref(import, imports)
		table_set(arena, &wanted, import->name, import);
	for (char *line; (line = strsep(&lines, "\n"));) {
		const char *crc = strsep(&line, "\t"), *name = strsep(&line, "\t");
		struct import *import = name ? table_get(&wanted, name) : NULL;

		if (import) {
			import->exported = true;
			import->crc = strtoul(crc, NULL, 16);
		}
	}
}

static int list_imports(struct arena *arena, const struct strbuf *module,
			const struct kernel *kernel, struct imports *imports, struct failure *why)
{
	struct elf_symbols symbols = elf_buffer_symbols(module);
	STRBUF(exports);

	vec_each_ref(symbol, &symbols) {
		const char *name = symbols.names + symbol->st_name;

		if (symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL &&
		    !streq(name, SCRIPT_SYMBOL))
			vec_push(arena, imports, { .name = arena_strdup(arena, name) });
	}
	if (load_file(path_in(arena, kernel->build, "Module.symvers"), &exports, why))
		return -1;
	find_exports(arena, imports, exports.data);
	return 0;
}

static int check_exported(const struct imports *imports, const struct kernel *kernel,
			  bool has_embedded_c, struct failure *why)
{
	STRBUF(missing);

	vec_each(import, imports)
		if (!import.exported)
			strbuf_addf(&missing, "%s'%s'", missing.len ? ", " : "", import.name);
	if (!missing.len)
		return 0;
	if (has_embedded_c) {
		failure_set(why, "the embedded C uses %s, which kernel %s does not export",
			    missing.data, kernel->release);
		return remedy(why,
			      "use only what its Module.symvers lists; @var reads any variable");
	}
	failure_set(why, "kernel %s does not export %s, which Sonde's modules need",
		    kernel->release, missing.data);
	return remedy(why, "use a kernel that does, such as one built without "
			   "CONFIG_TRIM_UNUSED_KSYMS, or try --runtime=user");
}

int imports_check(struct arena *arena, const struct strbuf *module, const struct kernel *kernel,
		  struct failure *why)
{
	struct imports imports = {};

	return list_imports(arena, module, kernel, &imports, why) ?:
		       check_exported(&imports, kernel, false, why);
}

/* The kernel takes the first version that it finds for a name, so a second one does no harm. */
static void add_basic_versions(struct strbuf *module, const struct imports *imports)
{
	const Elf64_Shdr *section = elf_buffer_section(module, VERSIONS);
	STRBUF(rows);
	bool sized;

	if (!section || !section->sh_size)
		return;
	/* Upstream's row starts with a CRC in 64 bits; Ubuntu's with its own size, then the CRC. */
	sized = ((const uint32_t *)elf_buffer_contents(module, section))[1];
	vec_each(import, imports) {
		struct {
			uint32_t head[2];
			char name[MODULE_NAME_SIZE];
		} row = { .head = { sized ? sizeof(row) : import.crc, sized ? import.crc : 0 } };

		if (snprintf(row.name, sizeof(row.name), "%s", import.name) < (int)sizeof(row.name))
			strbuf_add(&rows, &row, sizeof(row));
	}
	elf_buffer_append(module, VERSIONS, rows.data, rows.len);
}

/* Since 6.14, CRCs and names of any length can lie in two sections, which then count alone. */
static void add_extended_versions(struct strbuf *module, const struct imports *imports)
{
	STRBUF(crcs);
	STRBUF(names);

	if (!elf_buffer_section(module, EXTENDED_CRCS))
		return;
	/* The names so far end with an empty one. */
	strbuf_add(&crcs, &(uint32_t){ 0 }, sizeof(uint32_t));
	vec_each(import, imports) {
		strbuf_add(&crcs, &import.crc, sizeof(import.crc));
		strbuf_add(&names, import.name, strlen(import.name) + 1);
	}
	elf_buffer_append(module, EXTENDED_CRCS, crcs.data, crcs.len);
	elf_buffer_append(module, EXTENDED_NAMES, names.data, names.len);
}

int imports_complete(struct arena *arena, struct strbuf *module, const struct kernel *kernel,
		     bool has_embedded_c, struct failure *why)
{
	struct imports imports = {};

	if (list_imports(arena, module, kernel, &imports, why) ||
	    check_exported(&imports, kernel, has_embedded_c, why))
		return -1;
	add_basic_versions(module, &imports);
	add_extended_versions(module, &imports);
	return 0;
}
