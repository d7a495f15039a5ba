/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of system(), which run in the background where the script does. */
#ifndef SONDE_AGENT_SHELL_H
#define SONDE_AGENT_SHELL_H

#include <sys/types.h>

#include "lib/failure.h"

#define MAX_SHELLS 64

/* All zeroes is none running. */
struct shells {
	unsigned int count;
	struct shell {
		pid_t pid;
		int pidfd;
	} running[MAX_SHELLS];
};

/*
 * Both give up waiting when the other end of stream_fd is closed.
 *
 * shells_start() starts the commands among some whole records, and waits only if too many are
 * running. shells_finish() waits for them all.
 */
int shells_start(struct shells *shells, const char *records, size_t size, int stream_fd,
		 struct failure *why);
void shells_finish(struct shells *shells, int stream_fd);

#endif
