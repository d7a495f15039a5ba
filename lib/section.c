// SPDX-License-Identifier: GPL-2.0
#include "lib/section.h"

static bool within(uint64_t offset, uint64_t len, size_t size)
{
	return offset <= size && len <= size - offset;
}

bool sections_whole(const void *image, size_t size)
{
	const Elf64_Ehdr *file = image;
	const Elf64_Shdr *table, *names;

	if (size < sizeof(*file) || file->e_shentsize != sizeof(*table) || file->e_shoff % 8 ||
	    !within(file->e_shoff, file->e_shnum * sizeof(*table), size) ||
	    file->e_shstrndx >= file->e_shnum)
		return false;
	table = image + file->e_shoff;
	names = &table[file->e_shstrndx];
	for (const Elf64_Shdr *section = table; section < table + file->e_shnum; section++) {
		if (section->sh_name >= names->sh_size)
			return false;
		if (section->sh_type != SHT_NOBITS &&
		    !within(section->sh_offset, section->sh_size, size))
			return false;
	}
	return names->sh_type == SHT_STRTAB &&
	       !((const char *)image)[names->sh_offset + names->sh_size - 1];
}

Elf64_Shdr *section_find(void *image, const char *name)
{
	const Elf64_Ehdr *file = image;
	Elf64_Shdr *table = image + file->e_shoff;
	const char *names = image + table[file->e_shstrndx].sh_offset;

	for (Elf64_Shdr *section = table; section < table + file->e_shnum; section++)
		if (section->sh_type != SHT_NOBITS && streq(names + section->sh_name, name))
			return section;
	return NULL;
}
