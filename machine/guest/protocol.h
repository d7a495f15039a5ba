/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a command on the host is joined to its twin in a guest:
 *
 *	proxy --socket-- supervisor --virtio port-- init --pipes-- command
 *
 * The supervisor owns QEMU. It numbers its clients' sessions, and passes their frames on.
 */
#ifndef SONDE_MACHINE_GUEST_PROTOCOL_H
#define SONDE_MACHINE_GUEST_PROTOCOL_H

#include <limits.h>
#include <poll.h>

#include "lib/strbuf.h"

#define ROOT_TAG "host"		 /* names the host's files for 9p */
#define INITRAMFS_MODULE "%u.ko" /* counted from 0 */
#define MAX_SESSIONS 64

enum frame_type {
	/* Between the supervisor and init. */
	FRAME_BOOTED, /* init is listening */
	FRAME_SETUP,  /* struct setup */
	FRAME_PING,   /* init sends it back */
	FRAME_KILL,   /* the session's client has gone */
	/* From a proxy. */
	FRAME_START,  /* struct start, then the folder, arguments and environment as strings */
	FRAME_SIGNAL, /* value: the signal, negative for the command's whole process group */
	/* To a proxy. */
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

struct setup {
	int64_t seconds, nanoseconds;
	char modules[PATH_MAX]; /* the kernel's tree of modules, or "" */
};

struct start {
	uint32_t argc;
	uint32_t streams;    /* a bit for each descriptor that is joined */
	uint32_t one_output; /* stderr is the same file as stdout, so their order matters */
	uint32_t umask;
};

/* Frames over a descriptor that never blocks. Credit bounds what can pile up in it. */
struct link {
	int fd;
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

/* Reads what has arrived. */
void link_receive(struct link *link);

/* Takes a whole frame and returns its data, which lasts until link_receive(); or returns NULL. */
const char *link_next(struct link *link, struct frame *frame);

#endif
