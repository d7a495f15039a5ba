// SPDX-License-Identifier: GPL-2.0
#include "lib/elf/buffer.h"

#define ALIGNMENT 8

bool is_elf(struct bytes contents)
{
	return contents.size >= SELFMAG && !memcmp(contents.data, ELFMAG, SELFMAG);
}

bool is_elf64(struct bytes contents)
{
	return is_elf(contents) && bytes_number(contents, EI_CLASS, 1) == ELFCLASS64;
}

bool is_whole_elf64(struct bytes contents)
{
	const Elf64_Ehdr *elf = (const void *)contents.data;
	const Elf64_Shdr *table, *names;

	if (!is_elf64(contents) || contents.size < sizeof(*elf) ||
	    elf->e_shentsize != sizeof(*table) || elf->e_shoff % ALIGNMENT ||
	    !bytes_hold(contents, elf->e_shoff, elf->e_shnum * sizeof(*table)) ||
	    elf->e_shstrndx >= elf->e_shnum)
		return false;
	table = (const void *)(contents.data + elf->e_shoff);
	names = &table[elf->e_shstrndx];
	for (const Elf64_Shdr *section = table; section < table + elf->e_shnum; section++) {
		if (section->sh_name >= names->sh_size || section->sh_link >= elf->e_shnum)
			return false;
		if (section->sh_type != SHT_NOBITS &&
		    !bytes_hold(contents, section->sh_offset, section->sh_size))
			return false;
	}
	return names->sh_type == SHT_STRTAB &&
	       !contents.data[names->sh_offset + names->sh_size - 1];
}

static Elf64_Ehdr *header(const struct strbuf *file)
{
	return (Elf64_Ehdr *)file->data;
}

size_t elf_buffer_n_sections(const struct strbuf *file)
{
	return header(file)->e_shnum;
}

Elf64_Shdr *elf_buffer_section_at(const struct strbuf *file, size_t index)
{
	return (Elf64_Shdr *)(file->data + header(file)->e_shoff) + index;
}

Elf64_Shdr *elf_buffer_section(const struct strbuf *file, const char *name)
{
	const char *names =
		elf_buffer_contents(file, elf_buffer_section_at(file, header(file)->e_shstrndx));

	for (size_t i = 0; i < elf_buffer_n_sections(file); i++) {
		Elf64_Shdr *section = elf_buffer_section_at(file, i);

		if (section->sh_type != SHT_NOBITS && streq(names + section->sh_name, name))
			return section;
	}
	return NULL;
}

struct elf_symbols elf_buffer_symbols(const struct strbuf *file)
{
	const Elf64_Shdr *table = elf_buffer_section(file, ".symtab");

	if (!table)
		return (struct elf_symbols){};
	return (struct elf_symbols){
		.v = elf_buffer_contents(file, table),
		.n = table->sh_size / sizeof(Elf64_Sym),
		.names = elf_buffer_contents(file, elf_buffer_section_at(file, table->sh_link)),
	};
}

/* Moves some bytes to the end of the file, blanks their old place, and returns the new one. */
static uint64_t move_to_end(struct strbuf *file, uint64_t offset, size_t size, size_t alignment)
{
	size_t start = ROUND_UP(file->len, MAX(alignment, ALIGNMENT));

	strbuf_repeat(file, 0, start - file->len + size);
	memcpy(file->data + start, file->data + offset, size);
	memset(file->data + offset, 0, size);
	return start;
}

static void append_to(struct strbuf *file, size_t index, const void *data, size_t size)
{
	Elf64_Shdr section = *elf_buffer_section_at(file, index);

	section.sh_offset =
		move_to_end(file, section.sh_offset, section.sh_size, section.sh_addralign);
	section.sh_size += size;
	strbuf_add(file, data, size);
	*elf_buffer_section_at(file, index) = section;
}

static size_t add_section(struct strbuf *file, const char *name)
{
	size_t names = header(file)->e_shstrndx, count = elf_buffer_n_sections(file);
	Elf64_Shdr section = {
		.sh_name = elf_buffer_section_at(file, names)->sh_size,
		.sh_type = SHT_PROGBITS,
		.sh_addralign = ALIGNMENT,
	};
	uint64_t table;

	append_to(file, names, name, strlen(name) + 1);
	table = move_to_end(file, header(file)->e_shoff, count * sizeof(section), ALIGNMENT);
	strbuf_add(file, &section, sizeof(section));
	header(file)->e_shoff = table;
	return header(file)->e_shnum++;
}

void elf_buffer_append(struct strbuf *file, const char *name, const void *data, size_t size)
{
	const Elf64_Shdr *section = elf_buffer_section(file, name);

	append_to(file,
		  section ? (size_t)(section - elf_buffer_section_at(file, 0)) :
			    add_section(file, name),
		  data, size);
}
