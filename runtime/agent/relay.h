/* SPDX-License-Identifier: GPL-2.0 */
/* The run itself: passes its records to the console, and stops it when there is a reason to. */
#ifndef SONDE_AGENT_RELAY_H
#define SONDE_AGENT_RELAY_H

#include "runtime/agent/loader.h"
#include "runtime/agent/shell.h"
#include "runtime/agent/stream.h"
#include "runtime/agent/target.h"

struct agent {
	struct stream stream;
	struct target target;
	struct shells shells;
	const struct loader *loader; /* once the script is loaded */
	int records_fd;
	int signal_fd; /* readable once we have been asked to stop */
	bool unloadable;
};

/* Returns when the run is over and all its records are queued, or the console is gone. */
int relay_run(struct agent *agent, const struct sonde_run_message *message, struct failure *why);

#endif
