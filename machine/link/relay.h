/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One end of a session's streams: copies between descriptors and frames. Each stream has its own
 * credit, so a reader that stalls holds up only its own writer.
 */
#ifndef SONDE_MACHINE_LINK_RELAY_H
#define SONDE_MACHINE_LINK_RELAY_H

#include "machine/link/link.h"

#define RELAY_FDS 4
#define TWO_WAY_STREAM 3

struct stream {
	int fd;
	bool reading, writing;
	bool ended;	       /* the other end will send no more */
	size_t credit;	       /* how much we may still send */
	size_t to_read;	       /* after how much more we stop reading */
	size_t write_size;     /* how much fd takes without blocking, once poll() allows */
	struct strbuf pending; /* received, and not yet written */
};

struct relay {
	struct link *link;
	uint32_t session;
	int lost; /* the errno of a failed write, other than to a closed pipe */
	struct stream streams[RELAY_FDS];
};

enum relay_side {
	NEAR_SIDE,
	FAR_SIDE,
};

/* On the far side: opens a stream between the relay and a program. Returns -1 with errno set. */
int relay_open_stream(int number, int *ours, int *theirs);

/* Takes the descriptors over; -1 stands for none. */
void relay_init(struct relay *relay, struct link *link, uint32_t session, const int fds[RELAY_FDS],
		enum relay_side side);
void relay_deinit(struct relay *relay);

/* Says what to wait for, and then acts on what poll() found. */
void relay_watch(const struct relay *relay, struct pollfd watch[RELAY_FDS]);
void relay_act(struct relay *relay, const struct pollfd watch[RELAY_FDS]);

/* Handles a frame about a stream, and ignores any other. */
void relay_take(struct relay *relay, const struct frame *frame, const char *data);

/* Ends each stream after the bytes that wait in it now, though others may hold it open. */
void relay_wind_down(struct relay *relay);

bool relay_is_reading(const struct relay *relay);
bool relay_has_pending(const struct relay *relay);

#endif
