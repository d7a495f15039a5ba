/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A child process that works out one message. It sees the documents as they were when it started,
 * can be stopped at any time, and takes all that the front end has allocated or opened with it.
 */
#ifndef SONDE_CLI_LSP_WORKER_H
#define SONDE_CLI_LSP_WORKER_H

#include <sys/types.h>

#include "cli/lsp/protocol.h"

/* All zeroes is an idle worker. */
struct worker {
	pid_t pid;
	int fd;
	struct strbuf message;
};

/* Like fork(): returns 0 in the child, which has to end with worker_deliver(). */
pid_t worker_start(struct worker *worker, struct failure *why);
void worker_deliver(struct worker *worker, json_t *message) __noreturn;

/* For when fd is readable. Returns 1 if the message is whole, 0 if not yet, or -1 if never. */
int worker_read(struct worker *worker, struct failure *why);

/* Makes it idle, whether or not it has finished. */
void worker_stop(struct worker *worker);

#endif
