/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_SCRIPT_H
#define SONDE_CLI_SCRIPT_H

#include "cli/options.h"

/* Takes a script through the passes that the options ask for. Returns the exit status. */
int run_script(struct arena *arena, struct options *options);

/* Runs a module that was built earlier. Returns the exit status. */
int run_module(struct arena *arena, struct options *options);

#endif
