/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_RUN_REMOTE_H
#define SONDE_CLI_RUN_REMOTE_H

#include "cli/options/options.h"

/* Runs a script or a command on one machine, and returns the exit status. */
typedef int run_fn(struct arena *arena, const struct options *options);

/* Puts the text of a script's file into the options, for other processes to run. */
int read_script(struct arena *arena, struct options *options, struct failure *why);

/* Calls run for each machine of --remote, at once. */
int run_remotely(struct arena *arena, const struct options *options, run_fn *run);

#endif
