// SPDX-License-Identifier: GPL-2.0
#include "console/live/channel.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/subprocess.h"
#include "console/stop.h"

/* How long a child that we gave up on has to clean up before we leave it to that. */
#define PARTING_MS 500

static int switches = -1;

static void on_switch(int number __maybe_unused)
{
	int saved = errno;

	eventfd_write(switches, 1);
	errno = saved;
}

/* This is for good, so that a signal which comes as the run ends does no harm. */
static int count_switches(void)
{
	if (switches < 0)
		switches = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_switch, .sa_flags = SA_RESTART },
		  NULL);
	return switches;
}

/* The agent's first three descriptors are for the command of -c, which must keep out of data. */
static pid_t launch_agent(const struct channel *channel, const struct run_options *options,
			  int stream, struct failure *why)
{
	const int fds[AGENT_FDS] = {
		options->command && !channel->keeps_stdin ? STDIN_FILENO : -1,
		channel->keeps_stdout ? STDERR_FILENO : STDOUT_FILENO,
		STDERR_FILENO,
		[SONDE_AGENT_FD] = stream,
	};

	return machine_start_agent(options->machine, fds, why);
}

int channel_open(struct channel *channel, const struct run_options *options, struct failure *why)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(why, "cannot start the agent");
	/* Where this is ignored, no child's status can be had. */
	signal(SIGCHLD, SIG_DFL);
	channel->fd = ends[0];
	channel->machine = options->machine;
	channel->gate = options->gate ? options->gate->socket : -1;
	channel->switches = options->reporter.output && !options->gate ? count_switches() : -1;
	channel->child = launch_agent(channel, options, ends[1], why);
	close(ends[1]);
	if (channel->child < 0) {
		close(channel->fd);
		return -1;
	}
	stop_init(channel->fd, !options->gate);
	return 0;
}

/* A guest that is still booting does not see the stream close. */
static void part_with(pid_t child)
{
	kill(child, SIGTERM);
	for (int waited = 0; waited < PARTING_MS && !waitpid(child, NULL, WNOHANG); waited += 5)
		usleep(5000);
}

static int wait_for_child(pid_t child)
{
	siginfo_t info;

	while (!stop_gave_up() && waitid(P_PID, child, &info, WEXITED | WNOWAIT) && errno == EINTR)
		;
	if (!stop_gave_up())
		return subprocess_wait(child);
	part_with(child);
	return 0;
}

int channel_close(struct channel *channel, struct failure *why)
{
	int status;

	shutdown(channel->fd, SHUT_RDWR);
	status = channel->child ? wait_for_child(channel->child) :
				  channel->machine->ops->wait_for_agent(why);
	stop_deinit();
	close_fd(&channel->fd);
	strbuf_deinit(&channel->received);
	return status;
}

void channel_send(struct channel *channel, const void *messages, size_t size)
{
	stop_hold(true);
	send_all(channel->fd, messages, size);
	stop_hold(false);
}

bool channel_receive(struct channel *channel, int timeout_ms)
{
	struct pollfd polls[] = { { channel->fd, .events = POLLIN },
				  { channel->gate, .events = POLLIN },
				  { channel->switches, .events = POLLIN } };
	struct strbuf *received = &channel->received;
	ssize_t len;

	if (channel->garbled || stop_gave_up())
		return false;
	strbuf_consume(received, channel->used);
	channel->used = 0;
	if ((timeout_ms >= 0 || channel->gate >= 0 || channel->switches >= 0) &&
	    (poll(polls, ARRAY_SIZE(polls), timeout_ms) <= 0 || !polls[0].revents))
		return true;
	len = TEMP_FAILURE_RETRY(read(channel->fd, strbuf_reserve(received, CHANNEL_BATCH_SIZE),
				      CHANNEL_BATCH_SIZE));
	if (len <= 0)
		return false;
	strbuf_set_len(received, received->len + len);
	return true;
}

bool channel_wants_next_file(const struct channel *channel)
{
	eventfd_t count;

	return channel->switches >= 0 && !eventfd_read(channel->switches, &count);
}

bool channel_has_more(const struct channel *channel)
{
	return poll(&(struct pollfd){ channel->fd, .events = POLLIN }, 1, 0) > 0;
}

void channel_shrink(struct channel *channel)
{
	if (channel->used != channel->received.len)
		return;
	strbuf_deinit(&channel->received);
	channel->used = 0;
}

const struct sonde_header *channel_next(struct channel *channel)
{
	const struct sonde_header *record = (const void *)(channel->received.data + channel->used);
	size_t left = channel->received.len - channel->used;

	if (channel->garbled || left < sizeof(*record))
		return NULL;
	channel->garbled = record->size < sizeof(*record) || record->size % 8 ||
			   record->size > SONDE_MAX_RECORD;
	if (channel->garbled || record->size > left)
		return NULL;
	channel->used += record->size;
	return record;
}
