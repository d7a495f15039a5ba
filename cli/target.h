/* SPDX-License-Identifier: GPL-2.0 */
/* Where a script is to run: which runtime, which kernel, and on this machine or in a guest. */
#ifndef SONDE_CLI_TARGET_H
#define SONDE_CLI_TARGET_H

#include "cli/options.h"

struct target {
	struct kernel kernel;
	struct failure no_kernel;
};

/* Settles all of that in options, which then points into target. */
int target_choose(struct arena *arena, struct options *options, struct target *target,
		  struct failure *why);

/* The same for a module that was built earlier. */
int target_for_module(struct arena *arena, struct options *options, struct target *target,
		      struct failure *why);

#endif
