/* SPDX-License-Identifier: GPL-2.0 */
/* The framing of messages: a header with a Content-Length, an empty line, and the body. */
#ifndef SONDE_CLI_LSP_TRANSPORT_H
#define SONDE_CLI_LSP_TRANSPORT_H

#include "lib/failure.h"
#include "lib/strbuf.h"

/* Room for the longest script, even if JSON escapes all of it. */
#define MAX_MESSAGE_SIZE ((size_t)32 << 20)

struct transport {
	int in, out;
	struct strbuf pending;
	size_t taken;	/* the bytes of pending that have been handed out */
	size_t to_skip; /* what is left of a message that is too large */
	bool ended;	/* nothing more will come */
	bool broken;	/* nothing more can be sent */
};

void transport_deinit(struct transport *transport);

/* Reads what has come. */
void transport_fill(struct transport *transport);

/*
 * Returns 1 with the next body, which lasts until the next transport_fill(); 0 if that has not all
 * come yet; or -1 after dropping a header that is wrong.
 */
int transport_next(struct transport *transport, struct bytes *body, struct failure *why);

void transport_send(struct transport *transport, struct bytes body);

#endif
