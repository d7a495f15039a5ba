/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernels of Debian and its kin, unpacked into the cache. They are never installed, since that
 * would change how this machine boots.
 */
#ifndef SONDE_MACHINE_GUEST_DEBIAN_H
#define SONDE_MACHINE_GUEST_DEBIAN_H

#include "machine/linux/kernel.h"

/* Whether the text has the form of a version or a release, so that apt can be asked for it. */
bool debian_could_name(const char *version);

/* The version is one such as "6.12" or "6.12-rt", a release, or NULL for the default kernel. */
int debian_kernel_find(struct arena *arena, const struct cpu *cpu, const char *version,
		       struct kernel *kernel, struct failure *why);

#endif
