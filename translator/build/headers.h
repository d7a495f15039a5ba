/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles headers for the sake of their types. */
#ifndef SONDE_TRANSLATOR_BUILD_HEADERS_H
#define SONDE_TRANSLATOR_BUILD_HEADERS_H

#include "machine/linux/kernel.h"

/*
 * Returns a file with the DWARF for "<a.h><b.h>": a module, or a shared library if the
 * kernel is NULL.
 */
const char *build_headers(struct arena *arena, const struct kernel *kernel, const char *list,
			  struct failure *why);

#endif
