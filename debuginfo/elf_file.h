/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file that has been checked to be whole and for this CPU. */
#ifndef SONDE_DEBUGINFO_ELF_FILE_H
#define SONDE_DEBUGINFO_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "debuginfo/bytes.h"
#include "lib/failure.h"
#include "lib/strbuf.h"
#include "lib/vec.h"

struct elf_file {
	const char *path;
	Elf *elf;
	GElf_Ehdr header;
	struct bytes image;
	Dwarf_CFI *eh_frame;	/* once someone has needed it */
	struct strbuf unpacked; /* holds the image of a compressed file */
};

struct section_address {
	const char *name;
	uint64_t address, size;
};

/* The made-up addresses of a relocatable file's sections, by their index. */
struct sections {
	VEC_FIELDS(struct section_address);
};

/* Declares a file that is closed at scope exit. */
#define ELF_FILE(name) struct elf_file name __cleanup(elf_file_close) = {}

/* The file may be compressed, or be a bootable kernel image. The path is not copied. */
int elf_file_open(struct elf_file *file, const char *path, struct failure *why);
/* The same for a file that may be written over meanwhile. A very large one is still mapped. */
int elf_file_copy(struct elf_file *file, const char *path, struct failure *why);
int elf_file_unpack(struct elf_file *file, const char *path, struct bytes packed,
		    struct failure *why);
void elf_file_close(struct elf_file *file);

/* Walks the sections that have a header, starting from NULL. */
Elf_Scn *elf_file_next(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header);
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type, GElf_Shdr *header);

/* Empty if there is no such section. */
struct bytes elf_file_contents(const struct elf_file *file, const char *name);

/* Finds the segment that loads an address from the file. */
bool elf_file_segment(const struct elf_file *file, uint64_t address, GElf_Phdr *segment);
/* The contents from an address to the end of its segment, or nothing. */
struct bytes elf_file_at(const struct elf_file *file, uint64_t address);

bool elf_file_has_dwarf(const struct elf_file *file);
const char *elf_file_build_id(const struct elf_file *file, struct arena *arena);
const char *build_id_in_notes(struct bytes notes, struct arena *arena);
const char *build_id_text(struct bytes id, struct arena *arena);

/* Gives each loaded section of a relocatable file an address. The others get 0. */
void elf_file_lay_out(const struct elf_file *file, struct arena *arena, struct sections *sections);

#endif
