// SPDX-License-Identifier: GPL-2.0
#include "machine/link/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define WINDOW ((size_t)256 * 1024)
#define READ_SIZE ((size_t)64 * 1024)

int relay_open_stream(int number, int *ours, int *theirs)
{
	int ends[2];

	if (number == TWO_WAY_STREAM ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) :
				       pipe2(ends, O_CLOEXEC))
		return -1;
	*ours = ends[number == STDIN_FILENO];
	*theirs = ends[number != STDIN_FILENO];
	return 0;
}

void relay_init(struct relay *relay, struct link *link, uint32_t session, const int fds[RELAY_FDS],
		enum relay_side side)
{
	*relay = (struct relay){ .link = link, .session = session };
	for (int i = 0; i < RELAY_FDS; i++) {
		bool source = (i == STDIN_FILENO) == (side == NEAR_SIDE);

		/* The near side's descriptors may be shared with other programs, and must stay
		 * blocking. */
		if (side == FAR_SIDE && fds[i] >= 0)
			fcntl(fds[i], F_SETFL, O_NONBLOCK);
		relay->streams[i] = (struct stream){
			.fd = fds[i],
			.reading = fds[i] >= 0 && (source || i == TWO_WAY_STREAM),
			.writing = fds[i] >= 0 && (!source || i == TWO_WAY_STREAM),
			.credit = WINDOW,
			.to_read = SIZE_MAX,
			.write_size = side == FAR_SIDE ? WINDOW : PIPE_BUF,
		};
	}
}

void relay_deinit(struct relay *relay)
{
	for (int i = 0; i < RELAY_FDS; i++) {
		close_fd(&relay->streams[i].fd);
		strbuf_deinit(&relay->streams[i].pending);
	}
}

static void tell(struct relay *relay, const struct stream *stream, struct frame frame,
		 const void *data)
{
	frame.session = relay->session;
	frame.stream = stream - relay->streams;
	link_send(relay->link, frame, data);
}

static void stop_reading(struct stream *stream)
{
	stream->reading = false;
	if (stream->writing)
		shutdown(stream->fd, SHUT_RD);
	else
		close_fd(&stream->fd);
}

static void stop_writing(struct stream *stream)
{
	stream->writing = false;
	strbuf_set_len(&stream->pending, 0);
	if (stream->reading)
		shutdown(stream->fd, SHUT_WR);
	else
		close_fd(&stream->fd);
}

static void end(struct relay *relay, struct stream *stream)
{
	tell(relay, stream, (struct frame){ .type = FRAME_END }, NULL);
	stop_reading(stream);
}

static void refuse(struct relay *relay, struct stream *stream)
{
	tell(relay, stream, (struct frame){ .type = FRAME_REFUSE }, NULL);
	stop_writing(stream);
}

static void read_stream(struct relay *relay, struct stream *stream)
{
	static char data[READ_SIZE];
	ssize_t got = read(stream->fd, data, MIN(sizeof(data), stream->credit));

	if (got < 0 && errno == EAGAIN)
		return;
	if (got > 0) {
		tell(relay, stream, (struct frame){ .type = FRAME_DATA, .size = got }, data);
		stream->credit -= got;
		stream->to_read -= MIN((size_t)got, stream->to_read);
	}
	if (got <= 0 || !stream->to_read)
		end(relay, stream);
}

static bool is_writable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, 0) > 0;
}

static void write_stream(struct relay *relay, struct stream *stream)
{
	struct strbuf *pending = &stream->pending;
	size_t done = 0;
	ssize_t put;

	do {
		put = write(stream->fd, pending->data + done,
			    MIN(pending->len - done, stream->write_size));
		done += MAX(put, 0);
	} while (put > 0 && done < pending->len && is_writable(stream->fd));
	if (put < 0 && errno != EAGAIN) {
		if (errno != EPIPE && errno != ECONNRESET)
			relay->lost = errno;
		refuse(relay, stream);
		return;
	}
	strbuf_consume(pending, done);
	if (!pending->len)
		strbuf_deinit(pending);
	tell(relay, stream, (struct frame){ .type = FRAME_CREDIT, .value = done }, NULL);
	if (stream->ended && !pending->len)
		stop_writing(stream);
}

/* A stream that we write is watched even while idle, to learn that its reader has gone. */
void relay_watch(const struct relay *relay, struct pollfd watch[RELAY_FDS])
{
	for (int i = 0; i < RELAY_FDS; i++) {
		const struct stream *stream = &relay->streams[i];
		short events = (stream->reading && stream->credit ? POLLIN : 0) |
			       (stream->pending.len ? POLLOUT : 0);

		watch[i] = (struct pollfd){
			.fd = events || stream->writing ? stream->fd : -1,
			.events = events,
		};
	}
}

void relay_act(struct relay *relay, const struct pollfd watch[RELAY_FDS])
{
	for (int i = 0; i < RELAY_FDS; i++) {
		struct stream *stream = &relay->streams[i];
		bool broken = watch[i].revents & ~(POLLIN | POLLOUT);

		if (stream->reading && stream->credit && (broken || watch[i].revents & POLLIN))
			read_stream(relay, stream);
		if (stream->writing && broken)
			refuse(relay, stream);
		else if (stream->writing && watch[i].revents & POLLOUT)
			write_stream(relay, stream);
	}
}

void relay_take(struct relay *relay, const struct frame *frame, const char *data)
{
	struct stream *stream;

	if (frame->stream >= RELAY_FDS)
		return;
	stream = &relay->streams[frame->stream];
	if (frame->type == FRAME_DATA && stream->pending.len + frame->size > WINDOW) {
		relay->link->closed = true;
	} else if (frame->type == FRAME_DATA && stream->writing) {
		strbuf_add(&stream->pending, data, frame->size);
	} else if (frame->type == FRAME_END && stream->writing) {
		stream->ended = true;
		if (!stream->pending.len)
			stop_writing(stream);
	} else if (frame->type == FRAME_CREDIT) {
		stream->credit += frame->value;
	} else if (frame->type == FRAME_REFUSE && stream->reading) {
		stop_reading(stream);
	}
}

void relay_wind_down(struct relay *relay)
{
	for (int i = 0; i < RELAY_FDS; i++) {
		struct stream *stream = &relay->streams[i];
		int waiting = 0;

		if (!stream->reading)
			continue;
		ioctl(stream->fd, FIONREAD, &waiting);
		stream->to_read = waiting;
		if (!waiting)
			end(relay, stream);
	}
}

bool relay_is_reading(const struct relay *relay)
{
	for (int i = 0; i < RELAY_FDS; i++)
		if (relay->streams[i].reading)
			return true;
	return false;
}

bool relay_has_pending(const struct relay *relay)
{
	for (int i = 0; i < RELAY_FDS; i++)
		if (relay->streams[i].pending.len)
			return true;
	return false;
}
