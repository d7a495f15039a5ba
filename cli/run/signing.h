/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --sign-module. Whoever can load a signed module can probe a kernel that is locked down, so the
 * cache holds only unsigned ones, and each run signs a copy that ends with it.
 */
#ifndef SONDE_CLI_RUN_SIGNING_H
#define SONDE_CLI_RUN_SIGNING_H

#include "cli/run/signing_key.h"
#include "machine/linux/module_image.h"

struct signer {
	const char *program, *hash;
	struct signing_key key;
};

/* The name is the value of --sign-module, or NULL. */
int signer_find(struct arena *arena, const struct kernel *kernel, const char *named,
		struct signer *signer, struct failure *why);

/* Returns the path of a signed copy. It is renamed first, since the agent cannot do that later. */
const char *sign_module(struct arena *arena, const struct signer *signer, const char *module,
			enum renaming when, struct failure *why);

#endif
