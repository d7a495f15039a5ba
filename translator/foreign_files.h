/* SPDX-License-Identifier: GPL-2.0 */
/* Where other packages install their tapsets for SystemTap, and which files there are its own. */
#ifndef SONDE_TRANSLATOR_FOREIGN_FILES_H
#define SONDE_TRANSLATOR_FOREIGN_FILES_H

#include "lib/vec.h"
#include "machine/cpu/cpu.h"

/* Appends DATA/systemtap/NAME for each of the machine's data folders that has it. */
void systemtap_folders(struct arena *arena, const char *name, struct strings *folders);

/* If a folder is SystemTap's own library or lies in it, returns the top of that; or else NULL. */
const char *systemtap_library_of(struct arena *arena, const char *folder);

/* Appends the paths of the .stp and .stpm files in a folder and below, without SystemTap's own. */
void foreign_files_list(struct arena *arena, const struct cpu *cpu, const char *folder,
			struct strings *paths);

#endif
