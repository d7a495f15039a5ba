/* SPDX-License-Identifier: GPL-2.0 */
/* Where a script is to run: which runtime, which kernel, and on this machine or in a guest. */
#ifndef SONDE_CLI_TARGET_H
#define SONDE_CLI_TARGET_H

#include "cli/options.h"
#include "cli/signing.h"

struct target {
	struct kernel kernel;
	struct signer signer;	  /* with --sign-module */
	struct failure no_kernel; /* why the kernel runtime is out, if it has a cause */
	bool may_give_way;	  /* the user runtime may still take the kernel's place */
	bool gave_way;		  /* it has, after an attempt with the kernel's */
};

/*
 * Settles all of that in options, which then points into target. The target starts out zeroed, or
 * as an attempt that gave way left it.
 */
int target_choose(struct arena *arena, struct options *options, struct target *target,
		  struct failure *why);

/* The same for a module that was built earlier. */
int target_for_module(struct arena *arena, struct options *options, struct target *target,
		      struct failure *why);

#endif
