/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The language server's loop. It keeps the documents and the protocol's state, and leaves all that
 * needs the front end to workers.
 */
#ifndef SONDE_CLI_LSP_SERVER_H
#define SONDE_CLI_LSP_SERVER_H

#include "cli/lsp/transport.h"
#include "cli/run/job.h"

/* Returns the exit status. */
int serve_editor(const struct job *job, struct transport *transport);

#endif
