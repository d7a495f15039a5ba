/* SPDX-License-Identifier: GPL-2.0 */
/* The commands that kbuild ran on the runtime, kept so that a script can do without kbuild. */
#ifndef SONDE_TRANSLATOR_BUILD_RECIPE_H
#define SONDE_TRANSLATOR_BUILD_RECIPE_H

#include "lib/failure.h"
#include "lib/vec.h"

/* kbuild compiles an empty TEMPLATE.c beside the runtime, to show how it would treat a script. */
#define TEMPLATE "template"

/* Each is the arguments of a tool, without the script's own files. */
struct recipe {
	struct strings compile;
	struct strings objtool; /* none if the kernel does not use it */
	struct strings link;	/* names files in the recipe's folder */
};

/* Reads what kbuild did in work, and saves it in folder with the files that linking needs. */
int recipe_capture(struct arena *arena, const char *work, const char *kernel_build,
		   const char *folder, struct failure *why);

int recipe_load(struct arena *arena, const char *folder, struct recipe *recipe,
		struct failure *why);

#endif
