/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads and edits a 64-bit ELF file of our own making, held in a buffer. Nothing in it ever moves:
 * new contents go at the end. Every edit invalidates the pointers that were returned before.
 */
#ifndef SONDE_TRANSLATOR_BUILD_OBJECT_H
#define SONDE_TRANSLATOR_BUILD_OBJECT_H

#include <elf.h>

#include "lib/failure.h"
#include "lib/strbuf.h"

int object_load(const char *path, struct strbuf *object, struct failure *why);

size_t object_n_sections(const struct strbuf *object);
Elf64_Shdr *object_section(const struct strbuf *object, size_t index);
/* Returns NULL if there is none. */
Elf64_Shdr *object_find_section(const struct strbuf *object, const char *name);

static inline void *object_contents(const struct strbuf *object, const Elf64_Shdr *section)
{
	return object->data + section->sh_offset;
}

struct symbols {
	const Elf64_Sym *v;
	uint32_t n;
	const char *names;
};

struct symbols object_symbols(const struct strbuf *object);

/* Adds to the end of a section. A missing one is made, as a section that is not loaded. */
void object_append(struct strbuf *object, const char *name, const void *data, size_t size);

#endif
