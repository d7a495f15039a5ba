/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_DEBUGINFO_ELF_SYMBOLS_H
#define SONDE_DEBUGINFO_ELF_SYMBOLS_H

#include "debuginfo/elf_file.h"
#include "debuginfo/symtab.h"

/*
 * Adds the functions and variables of a file's SHT_SYMTAB or SHT_DYNSYM. A relocatable file needs
 * its layout. Returns whether the file has such a table.
 */
bool elf_symbols_read(const struct elf_file *file, uint32_t type, const struct sections *layout,
		      struct catalog_draft *draft);

#endif
