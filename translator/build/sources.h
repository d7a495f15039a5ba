/* SPDX-License-Identifier: GPL-2.0 */
/* Our own sources that are compiled on the user's machine. A part is a folder under runtime/. */
#ifndef SONDE_TRANSLATOR_BUILD_SOURCES_H
#define SONDE_TRANSLATOR_BUILD_SOURCES_H

#include "lib/cache.h"

/* Goes by contents, so that all copies of one version of Sonde share their entries. */
int sources_add_to_key(struct arena *arena, const char *part, struct cache_key *key,
		       struct failure *why);

/* Copies a part to folder/runtime/PART, and returns the number of its C files. */
int sources_copy(struct arena *arena, const char *part, const char *folder, struct failure *why);

#endif
