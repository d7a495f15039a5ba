// SPDX-License-Identifier: GPL-2.0
#include "runtime/console/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "runtime/console/stop.h"

static const char *expand_time(struct arena *arena, const char *pattern)
{
	char path[PATH_MAX];
	time_t now = time(NULL);

	return strftime(path, sizeof(path), pattern, localtime(&now)) ? arena_strdup(arena, path) :
									pattern;
}

int output_open(struct arena *arena, struct output *output, const char *path, struct failure *why)
{
	*output = (struct output){ .fd = STDOUT_FILENO };
	if (!path)
		return 0;
	output->path = expand_time(arena, path);
	output->fd = open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
	return output->fd < 0 ? fail_errno(why, "cannot write to %s", output->path) : 0;
}

int output_close(struct output *output, struct failure *why)
{
	output_flush(output);
	strbuf_deinit(&output->pending);
	if (output->path && close(output->fd) && !output->error)
		output->error = errno;
	if (!output->error || output->error == EPIPE || output->error == EBADF)
		return 0;
	errno = output->error;
	return fail_errno(why, "cannot write to %s", output->path ?: "standard output");
}

void output_flush(struct output *output)
{
	struct strbuf *pending = &output->pending;

	for (size_t done = 0; done < pending->len && !output->error && !stop_gave_up();) {
		ssize_t len = write(output->fd, pending->data + done, pending->len - done);

		if (len >= 0)
			done += len;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = output->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			output->error = errno;
	}
	pending->len = 0;
}
