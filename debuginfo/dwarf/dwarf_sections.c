// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/dwarf/dwarf_sections.h"

#include <dwarf.h>

#include "lib/decompress.h"

#define COMPRESS_ZSTD 2 /* newer than some versions of elf.h */
#define SUPPLEMENT_HEADER_SIZE 3
#define UNIT_IS_64_BIT 0xffffffff

/* Some versions of libdw take the raw contents of a section, and others the converted ones. */
static void replace_contents(Elf_Scn *section, const struct strbuf *contents, struct arena *arena)
{
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };
	void *copy = arena_memdup(arena, contents->data, contents->len);

	for (size_t i = 0; i < ARRAY_SIZE(views) && views[i]; i++) {
		views[i]->d_buf = copy;
		views[i]->d_size = contents->len;
		views[i]->d_type = ELF_T_BYTE;
	}
}

int unpack_zstd_sections(const struct elf_file *file, struct arena *arena, struct failure *why)
{
	GElf_Shdr header;
	GElf_Chdr packing;

	for (Elf_Scn *at = NULL; (at = elf_file_next(file, at, &header));) {
		struct bytes packed = { file->image.data + header.sh_offset, header.sh_size };
		STRBUF(plain);

		if (!(header.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(at, &packing) ||
		    packing.ch_type != COMPRESS_ZSTD)
			continue;
		bytes_skip(&packed, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
		if (decompress_zstd_frames(packed.data, packed.size, &plain) ||
		    plain.len != packing.ch_size)
			return fail(why, "the section %s of '%s' is damaged",
				    elf_file_section_name(file, &header), file->path);
		replace_contents(at, &plain, arena);
		header.sh_flags &= ~SHF_COMPRESSED;
		gelf_update_shdr(at, &header);
	}
	return 0;
}

static Elf_Scn *find_unpacked(Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(&(struct elf_file){ .elf = elf }, name, &header);

	if (section && header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
		return NULL;
	return section;
}

struct bytes debug_section(Elf *elf, const char *name)
{
	const Elf_Data *data = elf_getdata(find_unpacked(elf, name), NULL);

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size } : (struct bytes){};
}

bool find_supplement(const struct elf_file *file, struct supplement *supplement)
{
	struct bytes rest = debug_section(file->elf, ".debug_sup");
	uint64_t size;

	bytes_skip(&rest, SUPPLEMENT_HEADER_SIZE);
	if (!rest.size || !memchr(rest.data, '\0', rest.size))
		return false;
	supplement->path = rest.data;
	bytes_skip(&rest, strlen(rest.data) + 1);
	size = bytes_take_uleb128(&rest);
	supplement->checksum = (struct bytes){ rest.data, MIN(size, rest.size) };
	return true;
}

/* Moves a LEB128 number from one table to the other. */
static uint64_t copy_number(struct bytes *from, struct strbuf *to)
{
	const char *start = from->data;
	uint64_t number = bytes_take_uleb128(from);

	strbuf_add(to, start, from->data - start);
	return number;
}

static uint64_t copy_form(struct bytes *from, struct strbuf *to)
{
	static const char ref_alt[] = { (char)(DW_FORM_GNU_ref_alt | 0x80),
					DW_FORM_GNU_ref_alt >> 7 };

	if (bytes_number(*from, 0, 1) != DW_FORM_ref_sup4)
		return copy_number(from, to);
	bytes_skip(from, 1);
	strbuf_add(to, ref_alt, sizeof(ref_alt));
	return DW_FORM_GNU_ref_alt;
}

/* Each abbreviation has a code, a tag, whether it has children, and pairs of attribute and form. */
static void copy_abbreviations(struct bytes from, struct strbuf *to)
{
	while (copy_number(&from, to)) {
		copy_number(&from, to);
		copy_number(&from, to);
		for (uint64_t attribute = 1; attribute;) {
			attribute = copy_number(&from, to);
			if (copy_form(&from, to) == DW_FORM_implicit_const)
				copy_number(&from, to);
		}
	}
}

/* The new form takes a byte more, so each unit gets a copy of its table. */
void rewrite_supplement_references(const struct elf_file *file, struct arena *arena)
{
	const struct bytes old = debug_section(file->elf, ".debug_abbrev");
	struct bytes units = debug_section(file->elf, ".debug_info");
	uint32_t last_old = UINT32_MAX, last_new = 0;
	STRBUF(tables);

	for (uint64_t length; old.size && (length = bytes_number(units, 0, 4)) > 8 &&
			      length != UNIT_IS_64_BIT && length <= units.size - 4;
	     bytes_skip(&units, 4 + length)) {
		const size_t field = bytes_number(units, 4, 2) < 5 ? 6 : 8;
		struct bytes table = old;

		if (bytes_number(units, field, 4) != last_old) {
			last_old = bytes_number(units, field, 4);
			last_new = tables.len;
			bytes_skip(&table, last_old);
			copy_abbreviations(table, &tables);
		}
		memcpy((char *)units.data + field, &last_new, sizeof(last_new));
	}
	if (tables.len)
		replace_contents(find_unpacked(file->elf, ".debug_abbrev"), &tables, arena);
}
