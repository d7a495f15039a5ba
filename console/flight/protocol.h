/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a flight recorder's keeper and its clients say to each other, a packet at a time. A recorder
 * may outlive the Sonde that started it, so this only grows.
 *
 * A request is a bare struct sonde_header. One client at a time is the reader. It gets a piece of
 * text, and asks for more once it has written that. So the keeper never has to wait, and a piece
 * that a reader dies with goes to the next reader.
 */
#ifndef SONDE_CONSOLE_FLIGHT_PROTOCOL_H
#define SONDE_CONSOLE_FLIGHT_PROTOCOL_H

#include "lib/util.h"
#include "runtime/abi/control.h"

#define FLIGHT_PIECE_SIZE ((size_t)64 << 10)

enum flight_request {
	/* From the reader. */
	FLIGHT_STOP = SONDE_MESSAGE_STOP, /* ends the script; console/stop.c sends it */
	FLIGHT_MORE = SONDE_MESSAGE_AGENT,
	FLIGHT_DETACH,
	/* From any other client. */
	FLIGHT_DESCRIBE,
	FLIGHT_FOLLOW, /* to be the reader until the script ends */
	FLIGHT_DRAIN,  /* to be the reader of what is held now */
};

enum flight_reply {
	FLIGHT_STATE,	 /* answers the last three requests; its text is the name of -o */
	FLIGHT_BUSY,	 /* or the last two, if there is a reader */
	FLIGHT_OUTPUT,	 /* a piece of stdout */
	FLIGHT_MESSAGES, /* a piece of stderr */
	FLIGHT_DETACHED,
	FLIGHT_ENDED, /* all has been read, and the recorder goes away */
};

struct text_count {
	u64 lines, bytes;
};

struct flight_packet {
	u16 type;
	u8 has_reader, has_ended;
	u32 status; /* the run's exit status, once it has ended */
	u64 held;   /* bytes that are yet to be read */
	/* Just before this piece; in FLIGHT_STATE, all output so far. */
	struct text_count overwritten;
	u64 len;
	char text[FLIGHT_PIECE_SIZE]; /* only len bytes are sent */
};

#define FLIGHT_HEAD_SIZE offsetof(struct flight_packet, text)

#endif
