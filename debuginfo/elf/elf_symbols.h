/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_DEBUGINFO_ELF_ELF_SYMBOLS_H
#define SONDE_DEBUGINFO_ELF_ELF_SYMBOLS_H

#include "debuginfo/elf/binary.h"
#include "debuginfo/symtab.h"

/*
 * Adds the functions and variables of a file's SHT_SYMTAB or SHT_DYNSYM. A relocatable file needs
 * its layout. Returns whether the file has such a table.
 */
bool elf_symbols_read(const struct elf_file *file, uint32_t type, const struct sections *layout,
		      struct catalog_draft *draft);

/* Finds an exported thread-local variable, and its place in the file's block of those. */
bool elf_symbols_find_thread_local(const struct elf_file *file, const char *name, uint64_t *offset);

#endif
