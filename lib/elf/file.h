/* SPDX-License-Identifier: GPL-2.0 */
/* Any ELF file, which may be damaged, as libelf reads it. For one to be edited, see buffer.h. */
#ifndef SONDE_LIB_ELF_FILE_H
#define SONDE_LIB_ELF_FILE_H

#include <gelf.h>

#include "lib/bytes.h"
#include "lib/failure.h"
#include "lib/strbuf.h"

struct elf_file {
	const char *path;
	Elf *elf;
	GElf_Ehdr header;
	struct bytes image;
	struct strbuf unpacked; /* holds the image of a compressed file */
};

/* Declares a file that is closed at scope exit. */
#define ELF_FILE(name) struct elf_file name __cleanup(elf_file_close) = {}

/* How a file is opened. */
enum {
	ELF_PROBED = 1, /* its path is one of the probed machine's */
	ELF_COPY = 2,	/* so that it stays whole if it is written over, unless it is very large */
};

/* Gives the file its image, or fails and sets errno. The path is not copied. */
int elf_file_map(struct elf_file *file, const char *path, unsigned int how, struct failure *why);
/* Reads the header of the image. Returns false if it has none. */
bool elf_file_parse(struct elf_file *file);
/* Whether the image holds both tables and all sections. A program runs even if it does not. */
bool elf_file_is_whole(const struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* Walks the sections that have a header, starting from NULL. */
Elf_Scn *elf_file_next(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header);
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type, GElf_Shdr *header);

/* Empty if there is no such section. */
struct bytes elf_file_contents(const struct elf_file *file, const char *name);

/* Finds the next segment of a type that lies in the file, from *index on, and moves that past it.
 */
bool elf_file_next_segment(const struct elf_file *file, uint32_t type, int *index,
			   GElf_Phdr *segment);
/* Finds the segment that loads an address from the file. */
bool elf_file_segment(const struct elf_file *file, uint64_t address, GElf_Phdr *segment);
/* The contents from an address to the end of its segment, or nothing. */
struct bytes elf_file_at(const struct elf_file *file, uint64_t address);

/* These return hexadecimal digits, or NULL. */
const char *elf_file_build_id(const struct elf_file *file, struct arena *arena);
const char *build_id_in_notes(struct bytes notes, struct arena *arena);
const char *build_id_text(struct bytes id, struct arena *arena);

#endif
