/* SPDX-License-Identifier: GPL-2.0 */
/* Where the files of kernel modules lie. */
#ifndef SONDE_DEBUGINFO_KERNEL_MODULE_FILES_H
#define SONDE_DEBUGINFO_KERNEL_MODULE_FILES_H

#include "debuginfo/debuginfo.h"
#include "lib/table.h"

/* Whether a path ends in .ko, or in that and the suffix of a compression. */
bool is_module_path(const char *path);

/* The name of the module in a file, or the usual spelling of a name or a glob. */
char *module_name(struct arena *arena, const char *path);

/* The paths of the kernel's installed modules, by name. */
const struct table *module_files(struct debuginfo *debuginfo);

/* Appends the paths of all the files that a module of this name may have been loaded from. */
void module_candidates(struct debuginfo *debuginfo, const char *name, struct strings *paths);

bool module_is_built_in(struct debuginfo *debuginfo, const char *name);

#endif
