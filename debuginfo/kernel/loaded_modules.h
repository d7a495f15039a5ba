/* SPDX-License-Identifier: GPL-2.0 */
/* The modules that are loaded in the running kernel, as it shows them. Another kernel has none. */
#ifndef SONDE_DEBUGINFO_KERNEL_LOADED_MODULES_H
#define SONDE_DEBUGINFO_KERNEL_LOADED_MODULES_H

#include "debuginfo/kernel/kallsyms.h"
#include "lib/table.h"

struct loaded_module {
	const char *name;
	struct object *object;		   /* once it has been opened */
	VEC(struct kallsyms_line) symbols; /* once any module's have been needed */
};

/* By name. */
const struct table *loaded_modules(struct debuginfo *debuginfo);

/* Whether this very build of a module is loaded. */
bool module_is_loaded(const struct object *module);

/* Appends the names of the modules that have a symbol which matches a glob. */
void loaded_modules_defining(struct debuginfo *debuginfo, const char *glob, struct strings *names);

/* Fills the symbol table of a loaded module that has no file here. */
int loaded_module_read_symbols(struct object *module, struct failure *why);

#endif
