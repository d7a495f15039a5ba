/* SPDX-License-Identifier: GPL-2.0 */
/* Questions to apt, and downloads. Nothing here needs root, or changes this machine's apt. */
#ifndef SONDE_MACHINE_GUEST_APT_H
#define SONDE_MACHINE_GUEST_APT_H

#include "lib/failure.h"
#include "lib/vec.h"

struct apt {
	struct arena *arena;
	const char *settings; /* a file that points apt to private lists; NULL for the machine's */
};

/* Fetches private lists of this Debian's backports, which last until the process ends. */
int apt_use_backports(struct apt *apt, struct failure *why);

/* Returns a field of the record that apt would install, or "" if it has none. NULL if unknown. */
const char *apt_field(const struct apt *apt, const char *package, const char *field);

/* Returns the names that start with the prefix, from every suite. */
struct strings apt_names(const struct apt *apt, const char *prefix);

int apt_download(const struct apt *apt, const struct strings *packages, const char *folder,
		 struct failure *why);

/* Extracts the .deb files in a folder into that folder, and removes them. */
int apt_unpack(struct arena *arena, const char *folder, struct failure *why);

/* When the machine's lists last changed. */
int64_t apt_lists_time(void);

#endif
