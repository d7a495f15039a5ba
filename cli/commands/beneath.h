/* SPDX-License-Identifier: GPL-2.0 */
/* All the code that --under may come to. */
#ifndef SONDE_CLI_COMMANDS_BENEATH_H
#define SONDE_CLI_COMMANDS_BENEATH_H

#include "cli/commands/search.h"

/* Appends points for every function that can run beneath those of some others. */
int find_all_beneath(struct search *search, const struct strings *roots, struct strings *points,
		     struct failure *why);

#endif
