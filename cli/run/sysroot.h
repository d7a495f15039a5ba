/* SPDX-License-Identifier: GPL-2.0 */
/* --sysroot and --sysenv: a folder of this machine stands for the files of the probed one. */
#ifndef SONDE_CLI_RUN_SYSROOT_H
#define SONDE_CLI_RUN_SYSROOT_H

#include "cli/options/options.h"

/* Returns the build folder that the tree has for the release of -r; or else -r as it is. */
const char *sysroot_kernel(struct arena *arena, const struct options *options);

/* From now on, the probed machine's files are those of the tree, but for the kernel's. */
int sysroot_enter(struct arena *arena, const struct options *options, const struct kernel *kernel,
		  struct failure *why);

/* As build_headers(), whose file is on this machine even after that. */
const char *sysroot_build_headers(struct arena *arena, const struct kernel *kernel,
				  const char *list, struct failure *why);

#endif
