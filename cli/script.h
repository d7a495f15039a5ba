/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_SCRIPT_H
#define SONDE_CLI_SCRIPT_H

#include "cli/target.h"

/* Takes a script through the passes that the options ask for. Returns the exit status. */
int run_script(struct arena *arena, struct options *options);

/* Returned in place of a status when the kernel runtime has failed before the script could start.
 */
#define GAVE_WAY (-2)

/* The same once target_choose() has been called. After GAVE_WAY, call that and this again. */
int run_script_on(struct arena *arena, struct options *options, struct target *target);

/* Runs a module that was built earlier. Returns the exit status. */
int run_module(struct arena *arena, struct options *options);

/* Pass 1, for a script whose text is in the options. */
int parse_script(struct arena *arena, const struct options *options, struct program *program);

#endif
