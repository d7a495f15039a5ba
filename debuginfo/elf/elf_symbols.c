// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/elf/elf_symbols.h"

#include "debuginfo/kernel/kernel_compat.h"
#include "debuginfo/names.h"

#define VERSION_INDEX_MASK 0x7fff

struct reader {
	const struct elf_file *file;
	const struct sections *layout;
	struct catalog_draft *draft;
	struct arena arena;
	Elf_Data *version_indexes;
	VEC(uint32_t) versions; /* their strings, by index */
};

static void read_versions(struct reader *reader)
{
	GElf_Shdr header;
	Elf_Data *data;
	GElf_Verdef version;
	GElf_Verdaux first;

	reader->version_indexes =
		elf_getdata(elf_file_section_of_type(reader->file, SHT_GNU_versym, &header), NULL);
	data = elf_getdata(elf_file_section_of_type(reader->file, SHT_GNU_verdef, &header), NULL);
	for (size_t at = 0; data && at < data->d_size && gelf_getverdef(data, at, &version) &&
			    gelf_getverdaux(data, at + version.vd_aux, &first);
	     at += version.vd_next) {
		const char *name = elf_strptr(reader->file->elf, header.sh_link, first.vda_name);

		while (reader->versions.n <= version.vd_ndx)
			vec_push(&reader->arena, &reader->versions, 0);
		if (name && !(version.vd_flags & VER_FLG_BASE))
			reader->versions.v[version.vd_ndx] =
				catalog_add_string(reader->draft, name, strlen(name));
		if (!version.vd_next)
			break;
	}
}

static uint32_t version_of(const struct reader *reader, int index)
{
	GElf_Versym version;

	if (!reader->version_indexes || !gelf_getversym(reader->version_indexes, index, &version))
		return 0;
	version &= VERSION_INDEX_MASK;
	return version < reader->versions.n ? reader->versions.v[version] : 0;
}

static int kind_of(const GElf_Sym *symbol, const char *name)
{
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
		return function_after_padding(name) ? SYMBOL_MARKER : SYMBOL_FUNCTION;
	case STT_GNU_IFUNC:
		return SYMBOL_IFUNC;
	case STT_OBJECT:
		return SYMBOL_DATA;
	case STT_NOTYPE:
		/* clang gives no type to the parts that it splits off a function. */
		if (symbol->st_size && clone_kind(name) == CLONE_COLD)
			return SYMBOL_FUNCTION;
		if (symbol->st_size && ends_with(name, ".eh"))
			return SYMBOL_MARKER;
		return starts_with(name, "__ksymtab_") ? SYMBOL_MARKER : -1;
	default:
		return -1;
	}
}

static void add_symbol(struct reader *reader, const GElf_Sym *symbol, const char *name, int index)
{
	int kind = kind_of(symbol, name);
	size_t len = strcspn(name, "@");
	struct symtab_entry row = {
		.version = version_of(reader, index),
		.address = symbol->st_value,
		.size = symbol->st_size,
		.kind = kind,
		.global = GELF_ST_BIND(symbol->st_info) != STB_LOCAL,
		.weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK,
	};

	if (kind < 0 || !len || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return;
	if (reader->layout) {
		if (symbol->st_shndx >= reader->layout->n ||
		    !reader->layout->v[symbol->st_shndx].address)
			return;
		row.section = symbol->st_shndx;
		row.address += reader->layout->v[row.section].address;
	}
	row.exported = row.global;
	row.name = catalog_add_string(reader->draft, name, len);
	catalog_add_row(reader->draft, &row);
}

bool elf_symbols_read(const struct elf_file *file, uint32_t type, const struct sections *layout,
		      struct catalog_draft *draft)
{
	struct reader reader = { .file = file, .layout = layout, .draft = draft };
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section_of_type(file, type, &header), NULL);
	GElf_Sym symbol;

	if (!data)
		return false;
	if (type == SHT_DYNSYM)
		read_versions(&reader);
	for (int i = 1; gelf_getsym(data, i, &symbol); i++)
		add_symbol(&reader, &symbol,
			   elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "", i);
	arena_deinit(&reader.arena);
	return true;
}

bool elf_symbols_find_thread_local(const struct elf_file *file, const char *name, uint64_t *offset)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section_of_type(file, SHT_DYNSYM, &header), NULL);
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_TLS || symbol.st_shndx == SHN_UNDEF ||
		    !streq(elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "", name))
			continue;
		*offset = symbol.st_value;
		return true;
	}
	return false;
}
