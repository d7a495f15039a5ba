/* SPDX-License-Identifier: GPL-2.0 */
/* All of the language server that is part of sonde itself. */
#ifndef SONDE_CLI_LSP_LAUNCH_H
#define SONDE_CLI_LSP_LAUNCH_H

#include "cli/options/options.h"

/* Becomes sonde-lsp, with the same arguments; or returns an exit status. */
int launch_language_server(const struct options *options, char **argv);

#endif
