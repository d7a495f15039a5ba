/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_SCRIPT_H
#define SONDE_CLI_SCRIPT_H

#include "cli/target.h"

/* Takes a script through the passes that the options ask for. Returns the exit status. */
int run_script(struct arena *arena, struct options *options);
/* The same once target_choose() has been called. */
int run_script_on(struct arena *arena, struct options *options, const struct target *target);

/* Runs a module that was built earlier. Returns the exit status. */
int run_module(struct arena *arena, struct options *options);

#endif
