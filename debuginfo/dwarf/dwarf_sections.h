/* SPDX-License-Identifier: GPL-2.0 */
/* Brings debug sections, in memory, into forms that every version of libdw reads rightly. */
#ifndef SONDE_DEBUGINFO_DWARF_DWARF_SECTIONS_H
#define SONDE_DEBUGINFO_DWARF_DWARF_SECTIONS_H

#include "debuginfo/elf/binary.h"

/* Unpacks the sections that are compressed with zstd. The arena must outlive the file's use. */
int unpack_zstd_sections(const struct elf_file *file, struct arena *arena, struct failure *why);

/* The contents of a debug section, unpacked; or nothing. */
struct bytes debug_section(Elf *elf, const char *name);

/* What DWARF 5 has in the place of .gnu_debugaltlink. Both files have the same checksum. */
struct supplement {
	const char *path; /* empty in the supplementary file itself */
	struct bytes checksum;
};

bool find_supplement(const struct elf_file *file, struct supplement *supplement);

/* libdw seeks DW_FORM_ref_sup4 in the wrong file, so this turns it into DW_FORM_GNU_ref_alt. */
void rewrite_supplement_references(const struct elf_file *file, struct arena *arena);

#endif
