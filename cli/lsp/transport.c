// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/transport.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define MAX_HEADER_SIZE 4096
#define READ_SIZE 65536
#define HEADER_END "\r\n\r\n"
#define LENGTH_FIELD "Content-Length:"

void transport_deinit(struct transport *transport)
{
	strbuf_deinit(&transport->pending);
}

void transport_fill(struct transport *transport)
{
	struct strbuf *pending = &transport->pending;
	ssize_t count;

	if (transport->taken)
		strbuf_consume(pending, transport->taken);
	count = read(transport->in, strbuf_reserve(pending, READ_SIZE), READ_SIZE);
	transport->ended = !count || (count < 0 && errno != EINTR && errno != EAGAIN);
	strbuf_set_len(pending, pending->len + MAX(count, 0));
	transport->taken = MIN(transport->to_skip, pending->len);
	transport->to_skip -= transport->taken;
}

/* The field need not start a line, so that the message after a stray body is understood. */
static int read_length(const char *header, size_t size, size_t *length, struct failure *why)
{
	for (const char *at = header; at < header + size; at++) {
		char *end;

		if (strncasecmp(at, LENGTH_FIELD, strlen(LENGTH_FIELD)))
			continue;
		at += strlen(LENGTH_FIELD);
		at += strspn(at, " \t");
		*length = strtoul(at, &end, 10);
		if (!isdigit((unsigned char)*at) || end[strspn(end, " \t")] != '\r')
			return fail(why, "the Content-Length is not a number");
		return 0;
	}
	return fail(why, "the header has no Content-Length");
}

int transport_next(struct transport *transport, struct bytes *body, struct failure *why)
{
	const char *header = strbuf_str(&transport->pending) + transport->taken;
	size_t left = transport->pending.len - transport->taken, size, length;
	const char *end = memmem(header, left, HEADER_END, strlen(HEADER_END));

	if (!end && left <= MAX_HEADER_SIZE)
		return 0;
	if (!end) {
		transport->taken += left - MAX_HEADER_SIZE / 2;
		return fail(why, "the header is longer than %d bytes", MAX_HEADER_SIZE);
	}
	size = end + strlen(HEADER_END) - header;
	left -= size;
	if (read_length(header, size, &length, why)) {
		transport->taken += size;
		return -1;
	}
	if (length > MAX_MESSAGE_SIZE) {
		transport->taken += size + MIN(length, left);
		transport->to_skip = length - MIN(length, left);
		return fail(why, "the message is larger than %zu MiB", MAX_MESSAGE_SIZE >> 20);
	}
	if (length > left)
		return 0;
	*body = (struct bytes){ header + size, length };
	transport->taken += size + length;
	return 1;
}

/* The editor may have made the stream one that does not block. */
void transport_send(struct transport *transport, struct bytes body)
{
	STRBUF(message);

	strbuf_addf(&message, LENGTH_FIELD " %zu" HEADER_END, body.size);
	strbuf_add(&message, body.data, body.size);
	for (size_t sent = 0; sent < message.len && !transport->broken;) {
		ssize_t count = write(transport->out, message.data + sent, message.len - sent);

		if (count >= 0)
			sent += count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ transport->out, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			transport->broken = true;
	}
}
