// SPDX-License-Identifier: GPL-2.0
#include "console/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "console/stop.h"

static const char *expand_time(struct arena *arena, const char *pattern)
{
	char path[PATH_MAX];
	time_t now = time(NULL);

	return strftime(path, sizeof(path), pattern, localtime(&now)) ? arena_strdup(arena, path) :
									pattern;
}

static int open_next(struct output *output)
{
	struct strings *files = &output->files;
	uint32_t kept = output->limits.count;

	output->path = expand_time(output->arena, output->pattern);
	if (files->n || output->limits.size)
		output->path = arena_printf(output->arena, "%s.%u", output->path, files->n);
	if (kept && files->n >= kept)
		unlink(files->v[files->n - kept]);
	vec_push(output->arena, files, output->path);
	output->written = 0;
	output->fd = open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
	return output->fd < 0 ? -1 : 0;
}

int output_open(struct arena *arena, struct output *output, const char *path,
		struct output_limits limits, struct failure *why)
{
	*output = (struct output){
		.fd = STDOUT_FILENO, .pattern = path, .arena = arena, .limits = limits
	};
	return path && open_next(output) ? fail_errno(why, "cannot write to %s", output->path) : 0;
}

int output_close(struct output *output, struct failure *why)
{
	output_flush(output);
	strbuf_deinit(&output->pending);
	if (output->path && output->fd >= 0 && close(output->fd) && !output->error)
		output->error = errno;
	if (!output->error || output->error == EPIPE || output->error == EBADF)
		return 0;
	errno = output->error;
	return fail_errno(why, "cannot write to %s", output->path ?: "standard output");
}

/* Returns how much it has written. */
static size_t write_some(struct output *output, const char *data, size_t size)
{
	ssize_t len = write(output->fd, data, size);

	if (len < 0 && errno == EAGAIN)
		poll(&(struct pollfd){ .fd = output->fd, .events = POLLOUT }, 1, -1);
	else if (len < 0 && errno != EINTR)
		output->error = errno;
	return len < 0 ? 0 : len;
}

void output_flush(struct output *output)
{
	struct strbuf *pending = &output->pending;

	for (size_t done = 0; done < pending->len && !output->error && !stop_gave_up();)
		done += write_some(output, pending->data + done, pending->len - done);
	output->written += pending->len;
	pending->len = 0;
}

/* A pipe that polls as ready has room for PIPE_BUF. */
void output_flush_until_readable(struct output *output, int other)
{
	struct pollfd polls[] = { { output->fd, POLLOUT, 0 }, { other, POLLIN, 0 } };
	struct strbuf *pending = &output->pending;
	size_t done = 0;

	while (done < pending->len && !output->error && !stop_gave_up()) {
		if (poll(polls, ARRAY_SIZE(polls), -1) < 0)
			continue;
		if (!polls[0].revents)
			break;
		done += write_some(output, pending->data + done,
				   MIN(pending->len - done, PIPE_BUF));
	}
	output->written += done;
	if (done)
		strbuf_consume(pending, done);
}

void output_switch(struct output *output)
{
	int fd = output->fd;

	output_flush(output);
	if (!output->path || output->error)
		return;
	output->fd = -1;
	if (close(fd) || open_next(output))
		output->error = errno;
}

void output_end_record(struct output *output, size_t start)
{
	struct strbuf *pending = &output->pending;
	size_t len = pending->len - start;

	if (!output->limits.size || output->written + pending->len <= output->limits.size ||
	    output->written + start == 0)
		return;
	pending->len = start;
	output_switch(output);
	memmove(pending->data, pending->data + start, len);
	pending->len = len;
}
