/* SPDX-License-Identifier: GPL-2.0 */
/* The console's end of the byte stream, and the child that is the agent or stands in for it. */
#ifndef SONDE_CONSOLE_LIVE_CHANNEL_H
#define SONDE_CONSOLE_LIVE_CHANNEL_H

#include "lib/strbuf.h"
#include "runtime/abi/agent.h"
#include "console/live/run.h"

#define CHANNEL_BATCH_SIZE ((size_t)2 * SONDE_MAX_RECORD)

struct channel {
	int fd;
	pid_t child; /* or 0 */
	const struct machine *machine;
	int gate;     /* which ends a wait too, or -1 */
	int switches; /* counts each SIGUSR2, or is -1 */
	struct strbuf received;
	size_t used;			/* of what was received */
	bool keeps_stdin, keeps_stdout; /* from the command of -c; set before opening */
	bool garbled;			/* something came that is no record */
};

/* Starts the agent. Signals stop the run from here until channel_close(). */
int channel_open(struct channel *channel, const struct run_options *options, struct failure *why);
/*
 * Returns the agent's status, as subprocess_wait() does; 0 if we gave up on it, and -1 if it is out
 * of reach.
 */
int channel_close(struct channel *channel, struct failure *why);

/* An agent that does not take it all says why in its records, or by its status. */
void channel_send(struct channel *channel, const void *messages, size_t size);

/* Waits for the next batch, as poll() would; it may be empty. Returns false at the end of the
 * stream. */
bool channel_receive(struct channel *channel, int timeout_ms);
/* Whether SIGUSR2 has come since the last call. With -o, it ends a wait too. */
bool channel_wants_next_file(const struct channel *channel);
bool channel_has_more(const struct channel *channel);
/* Frees its buffer, unless part of a record is there. */
void channel_shrink(struct channel *channel);
/* Returns the batch's next record, or NULL. Its size has been checked, but nothing else. */
const struct sonde_header *channel_next(struct channel *channel);

#endif
