// SPDX-License-Identifier: GPL-2.0
#include "machine/link/link.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define READ_SIZE ((size_t)128 * 1024)
#define MAX_FRAME_SIZE (16U << 20) /* more than exec takes in arguments and environment */

void link_init(struct link *link, int fd)
{
	*link = (struct link){ .fd = fd, .out_fd = fd };
	fcntl(fd, F_SETFL, O_NONBLOCK);
}

void link_deinit(struct link *link)
{
	close_fd(&link->fd);
	strbuf_deinit(&link->in);
	strbuf_deinit(&link->out);
}

void link_send(struct link *link, struct frame frame, const void *data)
{
	strbuf_add(&link->out, &frame, sizeof(frame));
	if (frame.size)
		strbuf_add(&link->out, data, frame.size);
}

struct pollfd link_flush(struct link *link)
{
	size_t done = 0;

	while (done < link->out.len) {
		ssize_t put = write(link->out_fd, link->out.data + done, link->out.len - done);

		if (put < 0 && errno == EAGAIN)
			break;
		/* The peer's last frames may still be unread, so only reading closes a link. */
		done = put < 0 ? link->out.len : done + put;
	}
	if (done)
		strbuf_consume(&link->out, done);
	return (struct pollfd){ .fd = link->fd, .events = POLLIN | (link->out.len ? POLLOUT : 0) };
}

void link_shrink(struct link *link)
{
	if (!link->out.len)
		strbuf_deinit(&link->out);
	if (link->taken == link->in.len) {
		strbuf_deinit(&link->in);
		link->taken = 0;
	}
}

void link_receive(struct link *link)
{
	ssize_t got;

	if (link->taken)
		strbuf_consume(&link->in, link->taken);
	link->taken = 0;
	got = read(link->fd, strbuf_reserve(&link->in, READ_SIZE), READ_SIZE);
	if (got > 0)
		strbuf_set_len(&link->in, link->in.len + got);
	else if (!got || errno != EAGAIN)
		link->closed = true;
}

const char *link_next(struct link *link, struct frame *frame)
{
	const char *next = strbuf_str(&link->in) + link->taken;
	size_t left = link->in.len - link->taken;

	if (left < sizeof(*frame))
		return NULL;
	memcpy(frame, next, sizeof(*frame));
	if (frame->size > MAX_FRAME_SIZE)
		link->closed = true;
	if (frame->size > left - sizeof(*frame))
		return NULL;
	link->taken += sizeof(*frame) + frame->size;
	return next + sizeof(*frame);
}
