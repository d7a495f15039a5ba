/* SPDX-License-Identifier: GPL-2.0 */
/* What the options change about this process as a whole. */
#ifndef SONDE_CLI_RUN_SETTINGS_H
#define SONDE_CLI_RUN_SETTINGS_H

#include "cli/options/options.h"

/* Can be called even after options_parse() has failed. */
void choose_colors(const struct options *options);

/* Sets its resource limits, and where debuginfo is sought. */
int apply_settings(struct arena *arena, const struct options *options, struct failure *why);

#endif
