/* SPDX-License-Identifier: GPL-2.0 */
/* Has kbuild compile the kernel runtime, once for each kernel. */
#ifndef SONDE_TRANSLATOR_BUILD_KBUILD_H
#define SONDE_TRANSLATOR_BUILD_KBUILD_H

#include "translator/build/tools.h"

/* The module that runtime/kernel/Kbuild describes. */
#define RUNTIME_NAME "sonde"

struct kbuild {
	struct arena *arena;
	const struct kernel *kernel;
	struct toolchain tools;
	struct strings directives; /* the user's, for make */
};

int kbuild_check_headers(struct arena *arena, const struct kernel *kernel, struct failure *why);

/* Takes words such as NAME=VALUE for make, once the tools are found. Some of them choose others. */
int kbuild_direct(struct kbuild *kbuild, const struct strings *directives, struct failure *why);

/* Adds the kernel and the runtime's sources. */
int kbuild_add_to_key(const struct kbuild *kbuild, struct cache_key *key, struct failure *why);

/* Fills a folder with the runtime and its recipe. The context is a struct kbuild. */
cache_fill_fn kbuild_runtime;

#define EMBEDDED_SOURCE "embedded.c"
#define EMBEDDED_OBJECT "embedded.o"

/* Leaves EMBEDDED_OBJECT in folder. log gets the output of a failure. */
int kbuild_embedded(const struct kbuild *kbuild, const struct strbuf *code, const char *flags,
		    const char *folder, struct strbuf *log, struct failure *why);

#endif
