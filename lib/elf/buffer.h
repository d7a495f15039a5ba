/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads and edits a compiled script or a module: a 64-bit ELF file that is held in a buffer.
 * Nothing in it ever moves, since new contents go at the end. Every edit invalidates the pointers
 * that were returned before. For other people's programs, see file.h.
 */
#ifndef SONDE_LIB_ELF_BUFFER_H
#define SONDE_LIB_ELF_BUFFER_H

#include <elf.h>

#include "lib/bytes.h"
#include "lib/strbuf.h"

/* These take any bytes at all, which must be aligned to 8. */
bool is_elf(struct bytes contents);
bool is_elf64(struct bytes contents);
/* Whether it holds its table of sections, their names and their contents. The rest needs that. */
bool is_whole_elf64(struct bytes contents);

size_t elf_buffer_n_sections(const struct strbuf *file);
Elf64_Shdr *elf_buffer_section_at(const struct strbuf *file, size_t index);
/* Returns NULL unless there is such a section with contents in the file. */
Elf64_Shdr *elf_buffer_section(const struct strbuf *file, const char *name);

static inline void *elf_buffer_contents(const struct strbuf *file, const Elf64_Shdr *section)
{
	return file->data + section->sh_offset;
}

struct elf_symbols {
	const Elf64_Sym *v;
	uint32_t n;
	const char *names;
};

/* Trusts the symbols, so the file must be of our own making. */
struct elf_symbols elf_buffer_symbols(const struct strbuf *file);

/* Adds to the end of a section. A missing one is made, as a section that is not loaded. */
void elf_buffer_append(struct strbuf *file, const char *name, const void *data, size_t size);

#endif
