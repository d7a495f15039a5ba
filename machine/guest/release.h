/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A version is what users call a kernel: a series and perhaps a flavor, as in "6.12" and "6.12-rt".
 * A release is what uname prints, as in "6.1.0-9-rt-amd64" and "6.12.4-200.fc41.x86_64".
 */
#ifndef SONDE_MACHINE_GUEST_RELEASE_H
#define SONDE_MACHINE_GUEST_RELEASE_H

#include "lib/vec.h"

#define UBUNTU_FLAVOR "generic"

const char *release_version(struct arena *arena, const char *release);

/* The version may also have more numbers than a series, as in "6.12.4". */
bool release_is_of(struct arena *arena, const char *release, const char *version);

/* Returns the newest release that is of the version, or of any if that is NULL. NULL if none is. */
const char *release_newest(struct arena *arena, const struct strings *releases,
			   const char *version);

/* Returns the versions of the releases in order, each once, with commas between them. */
const char *release_list_versions(struct arena *arena, const struct strings *releases);

#endif
