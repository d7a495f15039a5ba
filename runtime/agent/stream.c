// SPDX-License-Identifier: GPL-2.0
#include "runtime/agent/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "lib/file.h"

int stream_init(struct stream *stream, int fd)
{
	*stream = (struct stream){ .fd = fd };
	return fcntl(fd, F_SETFD, FD_CLOEXEC) ?: fcntl(fd, F_SETFL, O_NONBLOCK);
}

/* Leaving a message unread could reset the stream, and take our last records with it. */
void stream_deinit(struct stream *stream)
{
	stream_flush(stream);
	while (stream_receive(stream))
		;
	strbuf_deinit(&stream->message);
	strbuf_deinit(&stream->queue);
}

static int wait_for(const struct stream *stream, short events)
{
	struct pollfd wanted = { .fd = stream->fd, .events = events };

	poll(&wanted, 1, -1);
	return wanted.revents;
}

static bool receive_until(struct stream *stream, size_t size)
{
	struct strbuf *message = &stream->message;

	while (!stream->broken && message->len < size) {
		size_t missing = size - message->len;
		ssize_t len = read(stream->fd, strbuf_reserve(message, missing), missing);

		if (len > 0)
			strbuf_set_len(message, message->len + len);
		else if (len < 0 && errno == EAGAIN)
			wait_for(stream, POLLIN);
		else
			stream->broken = true;
	}
	return !stream->broken;
}

struct sonde_header *stream_receive(struct stream *stream)
{
	struct sonde_header header;

	stream->message.len = 0;
	if (!receive_until(stream, sizeof(header)))
		return NULL;
	memcpy(&header, stream->message.data, sizeof(header));
	if (header.size < sizeof(header) || header.size > SONDE_MAX_MESSAGE)
		stream->broken = true;
	return receive_until(stream, header.size) ? (void *)stream->message.data : NULL;
}

void stream_queue(struct stream *stream, u16 type, const void *record, size_t size)
{
	struct sonde_header header = { .size = ROUND_UP(size, 8), .type = type };

	strbuf_add(&stream->queue, &header, sizeof(header));
	strbuf_add(&stream->queue, record + sizeof(header), size - sizeof(header));
	strbuf_repeat(&stream->queue, '\0', header.size - size);
}

void stream_send(struct stream *stream)
{
	struct strbuf *queue = &stream->queue;

	if (!stream->broken && queue->len) {
		ssize_t len =
			write(stream->fd, queue->data + stream->sent, queue->len - stream->sent);

		if (len >= 0)
			stream->sent += len;
		else if (errno != EAGAIN && !waited_for_memory())
			stream->broken = true;
	}
	if (stream->broken || stream->sent == queue->len)
		stream->sent = queue->len = 0;
}

/* The console reads nothing while it sends a table, which is of no use by now. */
void stream_flush(struct stream *stream)
{
	for (stream_send(stream); stream->queue.len; stream_send(stream))
		if (wait_for(stream, POLLIN | POLLOUT) & POLLIN)
			stream_receive(stream);
}
