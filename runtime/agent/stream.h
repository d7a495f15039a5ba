/* SPDX-License-Identifier: GPL-2.0 */
/* The agent's end of the byte stream to the console. */
#ifndef SONDE_AGENT_STREAM_H
#define SONDE_AGENT_STREAM_H

#include "lib/strbuf.h"
#include "runtime/abi/agent.h"

struct stream {
	int fd;
	bool broken;	       /* the console is gone, and what is queued gets thrown away */
	struct strbuf message; /* the last one received */
	struct strbuf queue;   /* whole records that wait to be sent */
	size_t sent;	       /* of the queue */
};

/* Returns -1 if fd is not open. */
int stream_init(struct stream *stream, int fd);
/* Sends what is queued, then waits for the console to close its end. */
void stream_deinit(struct stream *stream);

/* Waits for a message, which is valid until the next. Returns NULL when the console is gone. */
struct sonde_header *stream_receive(struct stream *stream);

/* Queues a record that starts with room for its header. */
void stream_queue(struct stream *stream, u16 type, const void *record, size_t size);
/* Sends as much of the queue as can go without waiting. */
void stream_send(struct stream *stream);
void stream_flush(struct stream *stream);

#endif
