/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Debian's kernels, unpacked into the cache. They are never installed, since that would change how
 * this machine boots.
 */
#ifndef SONDE_GUEST_DEBIAN_H
#define SONDE_GUEST_DEBIAN_H

#include "lib/kernel.h"

/* The version is a series such as "6.12", a release, or NULL for Debian's default kernel. */
int debian_kernel_find(struct arena *arena, const char *version, struct kernel *kernel,
		       struct failure *why);

#endif
