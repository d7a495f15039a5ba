/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_COMMANDS_DOC_H
#define SONDE_CLI_COMMANDS_DOC_H

#include "cli/options/options.h"

/* `sonde doc`: shows what the tapsets' comments say. Returns the exit status. */
int show_docs(struct arena *arena, const struct options *options);

#endif
