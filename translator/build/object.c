// SPDX-License-Identifier: GPL-2.0
#include "translator/build/object.h"

#include "translator/build/tools.h"

#define ALIGNMENT 8

static Elf64_Ehdr *header(const struct strbuf *object)
{
	return (Elf64_Ehdr *)object->data;
}

size_t object_n_sections(const struct strbuf *object)
{
	return header(object)->e_shnum;
}

Elf64_Shdr *object_section(const struct strbuf *object, size_t index)
{
	return (Elf64_Shdr *)(object->data + header(object)->e_shoff) + index;
}

static bool holds(const struct strbuf *object, uint64_t offset, uint64_t size)
{
	return offset <= object->len && size <= object->len - offset;
}

static bool is_whole(const struct strbuf *object)
{
	const Elf64_Ehdr *elf = header(object);

	if (!holds(object, 0, sizeof(*elf)) || memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 ||
	    elf->e_ident[EI_CLASS] != ELFCLASS64 || elf->e_shstrndx >= elf->e_shnum ||
	    !holds(object, elf->e_shoff, elf->e_shnum * sizeof(Elf64_Shdr)))
		return false;
	for (size_t i = 0; i < elf->e_shnum; i++) {
		const Elf64_Shdr *section = object_section(object, i);

		if (section->sh_type != SHT_NOBITS &&
		    !holds(object, section->sh_offset, section->sh_size))
			return false;
	}
	return true;
}

int object_load(const char *path, struct strbuf *object, struct failure *why)
{
	if (load_file(path, object, why))
		return -1;
	if (is_whole(object))
		return 0;
	failure_set(why, "%s is damaged", path);
	return remedy(why, "remove it, and try again");
}

Elf64_Shdr *object_find_section(const struct strbuf *object, const char *name)
{
	const char *names =
		object_contents(object, object_section(object, header(object)->e_shstrndx));

	for (size_t i = 0; i < object_n_sections(object); i++)
		if (streq(names + object_section(object, i)->sh_name, name))
			return object_section(object, i);
	return NULL;
}

struct symbols object_symbols(const struct strbuf *object)
{
	const Elf64_Shdr *table = object_find_section(object, ".symtab");

	if (!table)
		return (struct symbols){};
	return (struct symbols){
		.v = object_contents(object, table),
		.n = table->sh_size / sizeof(Elf64_Sym),
		.names = object_contents(object, object_section(object, table->sh_link)),
	};
}

/* Moves some bytes to the end of the file, blanks their old place, and returns the new one. */
static uint64_t move_to_end(struct strbuf *object, uint64_t offset, size_t size, size_t alignment)
{
	size_t start = ROUND_UP(object->len, MAX(alignment, ALIGNMENT));

	strbuf_repeat(object, 0, start - object->len + size);
	memcpy(object->data + start, object->data + offset, size);
	memset(object->data + offset, 0, size);
	return start;
}

static void append_to(struct strbuf *object, size_t index, const void *data, size_t size)
{
	Elf64_Shdr section = *object_section(object, index);

	section.sh_offset =
		move_to_end(object, section.sh_offset, section.sh_size, section.sh_addralign);
	section.sh_size += size;
	strbuf_add(object, data, size);
	*object_section(object, index) = section;
}

static size_t add_section(struct strbuf *object, const char *name)
{
	size_t names = header(object)->e_shstrndx, count = object_n_sections(object);
	Elf64_Shdr section = {
		.sh_name = object_section(object, names)->sh_size,
		.sh_type = SHT_PROGBITS,
		.sh_addralign = ALIGNMENT,
	};
	uint64_t table;

	append_to(object, names, name, strlen(name) + 1);
	table = move_to_end(object, header(object)->e_shoff, count * sizeof(section), ALIGNMENT);
	strbuf_add(object, &section, sizeof(section));
	header(object)->e_shoff = table;
	return header(object)->e_shnum++;
}

void object_append(struct strbuf *object, const char *name, const void *data, size_t size)
{
	const Elf64_Shdr *section = object_find_section(object, name);

	append_to(object,
		  section ? (size_t)(section - object_section(object, 0)) :
			    add_section(object, name),
		  data, size);
}
