/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The built-in commands. Each runs a script from examples/commands with some of its definitions
 * replaced. The script names the report that renders its rows.
 */
#ifndef SONDE_CLI_COMMANDS_BUILTIN_H
#define SONDE_CLI_COMMANDS_BUILTIN_H

#include "cli/options/options.h"

/* Returns the exit status. */
int builtin_run(struct arena *arena, const struct options *options);

#endif
