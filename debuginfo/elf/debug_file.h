/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the file that holds an object's DWARF. Separate files are sought under the folders in
 * $SONDE_DEBUGINFO_PATH and under /usr/lib/debug, and fetched only if $DEBUGINFOD_URLS is set.
 */
#ifndef SONDE_DEBUGINFO_ELF_DEBUG_FILE_H
#define SONDE_DEBUGINFO_ELF_DEBUG_FILE_H

#include "debuginfo/debuginfo.h"
#include "debuginfo/elf/binary.h"

/* It may be the object's own file. Returns NULL if there is none. */
struct elf_file *object_debug_file(struct object *object);

/* Says where object_debug_file() looked in vain, and what to install. Returns -1. */
int fail_no_debug_file(const struct object *object, struct failure *why);

/* The file that dwz moved part of the DWARF to. */
struct elf_file *object_alt_file(struct object *object, const char *name, const char *build_id);

/* Appends the folders in $SONDE_DEBUGINFO_PATH. */
void debug_roots_of_user(struct arena *arena, struct strings *roots);

#endif
