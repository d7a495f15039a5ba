/* SPDX-License-Identifier: GPL-2.0 */
/* One byte stream to another machine, which carries the descriptors of any number of sessions. */
#ifndef SONDE_MACHINE_LINK_LINK_H
#define SONDE_MACHINE_LINK_LINK_H

#include <poll.h>

#include "lib/strbuf.h"

enum frame_type {
	/* Between a guest's supervisor and its init. */
	FRAME_BOOTED, /* init is listening */
	FRAME_SETUP,  /* struct setup */
	FRAME_PING,   /* init sends it back */
	FRAME_KILL,   /* the session's client has gone */
	/* To the far side of a session. */
	FRAME_START,  /* what to run: see the protocol.h of each kind of machine */
	FRAME_SIGNAL, /* value: the signal, negative for the command's whole process group */
	/* From there. */
	FRAME_STARTED,
	FRAME_EXIT,   /* value: the status */
	FRAME_FAILED, /* the text of a report, which ends the session */
	/* Both ways, about one stream. */
	FRAME_DATA,
	FRAME_CREDIT, /* value: how many more bytes may be sent */
	FRAME_END,    /* no more data will come */
	FRAME_REFUSE, /* no more data is wanted */
};

struct frame {
	uint32_t session;
	uint16_t type;
	uint16_t stream;
	int32_t value;
	uint32_t size; /* of the data that follows */
};

/* Frames over a descriptor that never blocks. Credit bounds what can pile up in it. */
struct link {
	int fd;
	int out_fd;  /* the same, unless it is set to another */
	bool closed; /* nothing more will arrive */
	struct strbuf in, out;
	size_t taken; /* from in */
};

void link_init(struct link *link, int fd);
void link_deinit(struct link *link);

/* Only queues the frame. */
void link_send(struct link *link, struct frame frame, const void *data);

/* Writes what it can, and says what to wait for. */
struct pollfd link_flush(struct link *link);

/* Frees the buffers that are empty. */
void link_shrink(struct link *link);

/* Reads what has arrived. */
void link_receive(struct link *link);

/* Takes a whole frame and returns its data, which lasts until link_receive(); or returns NULL. */
const char *link_next(struct link *link, struct frame *frame);

#endif
