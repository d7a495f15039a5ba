// SPDX-License-Identifier: GPL-2.0
/*
 * sonde-remote: the far end of a connection, on its standard input and output. Whenever and however
 * that ends, the agent's stream is closed, and the agent then cleans up.
 *
 *	--node	from a privileged pod that has the node's pids: work on the node itself
 *	--idle	only wait, as the first process of such a pod
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/subprocess.h"
#include "machine/remote/far/far.h"

struct far_end {
	struct link link;
	struct relay requests, agent;
	pid_t agent_pid; /* until its end has been told */
	int agent_pidfd;
	uint64_t heard_ns, pinged_ns, patience_ns;
};

enum {
	WATCH_REQUESTS,
	WATCH_AGENT = RELAY_FDS,
	WATCH_IN = 2 * RELAY_FDS,
	WATCH_OUT,
	WATCH_EXIT,
	N_WATCHES
};

static const int no_fds[RELAY_FDS] = { -1, -1, -1, -1 };

/* A process of its own answers, so that a file that hangs does not hide the end of the link. */
static int start_answering(struct far_end *self)
{
	int fds[RELAY_FDS] = { -1, -1, -1, -1 };
	autoclose int theirs = -1;
	pid_t pid = relay_open_stream(TWO_WAY_STREAM, &fds[TWO_WAY_STREAM], &theirs) ?: fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(theirs, STDIN_FILENO);
		close_range(STDOUT_FILENO, ~0U, 0);
		requests_serve(STDIN_FILENO);
		_exit(0);
	}
	relay_init(&self->requests, &self->link, REQUEST_SESSION, fds, FAR_SIDE);
	return MIN(pid, 0);
}

static void start_agent(struct far_end *self, const struct frame *frame, const char *data)
{
	struct failure why;
	int fds[RELAY_FDS];
	pid_t pid = agent_start(frame, data, fds, &why);

	if (pid < 0) {
		link_send(&self->link,
			  (struct frame){ frame->session, FRAME_FAILED, .size = strlen(why.cause) },
			  why.cause);
		return;
	}
	self->agent_pid = pid;
	self->agent_pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	relay_deinit(&self->agent);
	relay_init(&self->agent, &self->link, frame->session, fds, FAR_SIDE);
}

static void read_link(struct far_end *self)
{
	struct frame frame;
	const char *data;

	link_receive(&self->link);
	self->heard_ns = monotonic_ns();
	while ((data = link_next(&self->link, &frame))) {
		if (frame.type == FRAME_PING)
			self->patience_ns = frame.value * 1000000000ULL;
		else if (frame.type == FRAME_START && !self->agent_pid)
			start_agent(self, &frame, data);
		else if (frame.session == REQUEST_SESSION)
			relay_take(&self->requests, &frame, data);
		else if (frame.session == self->agent.session)
			relay_take(&self->agent, &frame, data);
	}
}

static void tell_end_of_agent(struct far_end *self)
{
	link_send(&self->link,
		  (struct frame){ self->agent.session, FRAME_EXIT,
				  .value = subprocess_wait(self->agent_pid) },
		  NULL);
	self->agent_pid = 0;
}

static void serve_once(struct far_end *self)
{
	struct pollfd watch[N_WATCHES];

	if (monotonic_ns() - self->pinged_ns >= PING_MS * 1000000ULL) {
		link_shrink(&self->link);
		link_send(&self->link, (struct frame){ .type = FRAME_PING }, NULL);
		self->pinged_ns = monotonic_ns();
	}
	link_flush(&self->link);
	relay_watch(&self->requests, watch + WATCH_REQUESTS);
	relay_watch(&self->agent, watch + WATCH_AGENT);
	watch[WATCH_IN] = (struct pollfd){ self->link.fd, .events = POLLIN };
	watch[WATCH_OUT] =
		(struct pollfd){ self->link.out.len ? self->link.out_fd : -1, .events = POLLOUT };
	watch[WATCH_EXIT] = (struct pollfd){ self->agent_pidfd, .events = POLLIN };
	poll(watch, N_WATCHES, PING_MS);
	relay_act(&self->requests, watch + WATCH_REQUESTS);
	relay_act(&self->agent, watch + WATCH_AGENT);
	if (watch[WATCH_EXIT].revents) {
		close_fd(&self->agent_pidfd);
		relay_wind_down(&self->agent);
	}
	if (self->agent_pid && self->agent_pidfd < 0 && !relay_is_reading(&self->agent))
		tell_end_of_agent(self);
	if (watch[WATCH_IN].revents)
		read_link(self);
	else if (monotonic_ns() - self->heard_ns > self->patience_ns)
		self->link.closed = true;
}

static int serve(void)
{
	struct far_end self = { .agent_pidfd = -1,
				.heard_ns = monotonic_ns(),
				.patience_ns = USUAL_PATIENCE * 1000000000ULL };

	if (write_all(STDOUT_FILENO, REMOTE_GREETING, strlen(REMOTE_GREETING)) ||
	    start_answering(&self)) {
		perror("sonde-remote");
		return EXIT_FAILURE;
	}
	link_init(&self.link, STDIN_FILENO);
	self.link.out_fd = STDOUT_FILENO;
	fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
	relay_init(&self.agent, &self.link, REQUEST_SESSION, no_fds, FAR_SIDE);
	while (!self.link.closed)
		serve_once(&self);
	relay_deinit(&self.agent);
	if (self.agent_pid)
		subprocess_wait(self.agent_pid);
	return EXIT_SUCCESS;
}

static int enter_node(void)
{
	autoclose int init = (int)syscall(SYS_pidfd_open, 1, 0);

	if (!setns(init,
		   CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWUTS))
		return 0;
	perror("sonde-remote: cannot enter the node's namespaces");
	return -1;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	prctl(PR_SET_NAME, "sonde-remote");
	close_range(STDERR_FILENO + 1, ~0U, 0);
	if (streq(mode, "--idle"))
		return pause();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	return streq(mode, "--node") && enter_node() ? EXIT_FAILURE : serve();
}
