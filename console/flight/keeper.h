/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keeper is the process that stands for a flight recorder. Its child is an ordinary console,
 * which dies with it. The keeper holds the newest of what that writes, until a reader takes it.
 */
#ifndef SONDE_CONSOLE_FLIGHT_KEEPER_H
#define SONDE_CONSOLE_FLIGHT_KEEPER_H

#include <sys/types.h>

#include "lib/util.h"

struct keeper_options {
	int listener;
	int starter;	    /* the first reader, which stays until the probes are armed */
	size_t size;	    /* of the output that is held */
	const char *output; /* -o, or NULL */
	/* Is called in the child, which sends the keeper SIGUSR1 once the probes are armed. */
	int (*run_console)(void *context, pid_t keeper);
	void *context;
};

/* Leaves the terminal, and closes all other descriptors. Returns an exit status in both processes.
 */
int keeper_run(const struct keeper_options *options);

#endif
