// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/proxy.h"

#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "machine/guest/guest.h"
#include "machine/guest/protocol.h"
#include "machine/link/relay.h"

#define FOREGROUND_CHECK_MS 250

struct proxy {
	struct link link;
	struct relay relay;
	int signals;
	bool started;	/* the command runs, or has run */
	bool ended;	/* only its last output remains to be written */
	bool abandoned; /* not even that */
	int status;
	struct strbuf report;
};

enum {
	WATCH_LINK = GUEST_FDS,
	WATCH_SIGNALS,
	N_WATCHES
};

sigset_t proxy_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	return set;
}

static bool same_file(int a, int b)
{
	struct stat x, y;

	return !fstat(a, &x) && !fstat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static void add_string(struct strbuf *request, const char *s)
{
	strbuf_add(request, s, strlen(s) + 1);
}

static void send_start(struct link *link, const char *const *argv, const int fds[GUEST_FDS])
{
	struct start start = {
		.one_output = same_file(fds[STDOUT_FILENO], fds[STDERR_FILENO]),
		.umask = umask(0),
	};
	autofree char *folder = getcwd(NULL, 0);
	STRBUF(request);

	while (argv[start.argc])
		start.argc++;
	for (int i = 0; i < GUEST_FDS; i++)
		start.streams |= (fds[i] >= 0) << i;
	strbuf_add(&request, &start, sizeof(start));
	add_string(&request, folder ?: "/");
	for (; *argv; argv++)
		add_string(&request, *argv);
	for (char **setting = environ; *setting; setting++)
		add_string(&request, *setting);
	link_send(link, (struct frame){ .type = FRAME_START, .size = request.len }, request.data);
}

static void end_with(struct proxy *self, int status)
{
	self->ended = true;
	self->status = status;
}

static void read_link(struct proxy *self)
{
	struct frame frame;
	const char *data;

	link_receive(&self->link);
	while (!self->ended && (data = link_next(&self->link, &frame))) {
		if (frame.type == FRAME_STARTED) {
			self->started = true;
		} else if (frame.type == FRAME_EXIT) {
			end_with(self, frame.value);
		} else if (frame.type == FRAME_FAILED) {
			strbuf_add(&self->report, data, frame.size);
			end_with(self, GUEST_FAILED);
		} else {
			relay_take(&self->relay, &frame, data);
		}
	}
	if (!self->ended && self->link.closed) {
		strbuf_adds(&self->report, "the guest was shut down");
		end_with(self, GUEST_FAILED);
	}
}

/* A terminal signals a whole process group, and so it does in the guest. */
static void read_signal(struct proxy *self)
{
	struct signalfd_siginfo info;
	int number;

	if (read(self->signals, &info, sizeof(info)) != sizeof(info))
		return;
	number = info.ssi_signo;
	if (self->started && !self->ended) {
		link_send(&self->link,
			  (struct frame){ .type = FRAME_SIGNAL,
					  .value = info.ssi_code == SI_KERNEL ? -number : number },
			  NULL);
	} else if (!self->ended || relay_has_pending(&self->relay)) {
		end_with(self, 128 + number);
		self->abandoned = true;
	}
}

/* Reading our terminal from the background would stop the whole job. */
static bool is_in_background(int fd)
{
	pid_t owner = tcgetpgrp(fd);

	return owner >= 0 && owner != getpgrp();
}

static void serve_once(struct proxy *self)
{
	struct pollfd watch[N_WATCHES];
	bool background;

	relay_watch(&self->relay, watch);
	background = is_in_background(watch[STDIN_FILENO].fd);
	if (!self->started || self->ended || background)
		watch[STDIN_FILENO].fd = -1;
	if (!self->started)
		watch[TWO_WAY_STREAM].fd = -1;
	watch[WATCH_LINK] = self->ended ? (struct pollfd){ .fd = -1 } : link_flush(&self->link);
	watch[WATCH_SIGNALS] = (struct pollfd){ .fd = self->signals, .events = POLLIN };
	if (poll(watch, N_WATCHES, background ? FOREGROUND_CHECK_MS : -1) <= 0)
		return;
	if (watch[STDIN_FILENO].revents && is_in_background(watch[STDIN_FILENO].fd))
		watch[STDIN_FILENO].revents = 0;
	relay_act(&self->relay, watch);
	if (watch[WATCH_LINK].revents)
		read_link(self);
	if (watch[WATCH_SIGNALS].revents)
		read_signal(self);
}

int proxy_command(int supervisor, const char *const *argv, const int fds[GUEST_FDS])
{
	sigset_t signals = proxy_signals();
	struct proxy self = { .signals = signalfd(-1, &signals, SFD_CLOEXEC) };

	link_init(&self.link, supervisor);
	relay_init(&self.relay, &self.link, 0, fds, NEAR_SIDE);
	send_start(&self.link, argv, fds);
	while (!self.abandoned && (!self.ended || relay_has_pending(&self.relay)))
		serve_once(&self);
	if (self.relay.lost && !self.report.len) {
		strbuf_addf(&self.report, "cannot write the guest's output: %s",
			    strerror(self.relay.lost));
		self.status = GUEST_FAILED;
	}
	if (self.report.len)
		dprintf(STDERR_FILENO, "sonde: error: %s%s", self.report.data,
			ends_with(self.report.data, "\n") ? "" : "\n");
	strbuf_deinit(&self.report);
	relay_deinit(&self.relay);
	link_deinit(&self.link);
	close_fd(&self.signals);
	return self.status;
}
