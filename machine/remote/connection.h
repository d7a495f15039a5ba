/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The near end of the connection to a remote machine, of which a process has at most one. A thread
 * of its own keeps it going. Nothing that arrives is trusted.
 */
#ifndef SONDE_MACHINE_REMOTE_CONNECTION_H
#define SONDE_MACHINE_REMOTE_CONNECTION_H

#include "lib/subprocess.h"
#include "machine/remote/protocol.h"

/* Starts the command that leads to sonde-remote, and writes it the preamble first. */
int connection_open(struct command *command, struct bytes preamble, struct failure *why);
/* Lets the far end leave. */
void connection_close(void);

/*
 * Returns -1 with the far end's errno. If the connection is lost, this says why and ends the
 * process: no caller could tell that from a file that is not there.
 */
int connection_ask(uint32_t type, const char *subject, size_t needed, struct strbuf *answer);
/* The same end, for an answer that cannot be right. */
__noreturn void connection_abort(const char *cause);

/* The descriptors stay the caller's; -1 stands for none. */
void connection_start_agent(struct bytes agent, const int fds[RELAY_FDS]);
/* Returns its status as subprocess_wait() does, or -1 if it did not start or cannot be reached. */
int connection_wait_for_agent(struct failure *why);

#endif
