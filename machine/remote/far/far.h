/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of sonde-remote. */
#ifndef SONDE_MACHINE_REMOTE_FAR_FAR_H
#define SONDE_MACHINE_REMOTE_FAR_FAR_H

#include <sys/types.h>

#include "lib/failure.h"
#include "machine/remote/protocol.h"

/* Answers requests until the socket is closed. */
void requests_serve(int socket);

/* Starts the agent of a FRAME_START from memory, and gives the relay's ends of its descriptors. */
pid_t agent_start(const struct frame *start, const char *data, int fds[RELAY_FDS],
		  struct failure *why);

#endif
