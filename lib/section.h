/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds a section in a 64-bit ELF image that may be damaged, for programs that do without
 * libelf.
 */
#ifndef SONDE_LIB_SECTION_H
#define SONDE_LIB_SECTION_H

#include <elf.h>

#include "lib/util.h"

/* Whether the image holds its section table and all of its sections. It must be aligned to 8. */
bool sections_whole(const void *image, size_t size);

/* Returns the header of a section that has contents, or NULL. The sections must be whole. */
Elf64_Shdr *section_find(void *image, const char *name);

#endif
