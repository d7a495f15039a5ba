// SPDX-License-Identifier: GPL-2.0
#include "console/stop.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "lib/file.h"
#include "runtime/abi/control.h"

/* timeout(1) and sudo can deliver one request twice: to us, and to our process group. */
#define ECHO_NS 200000000

static int stream_fd;
static volatile sig_atomic_t running, stopping, interrupted, gave_up, held, postponed;

void stop_now(void)
{
	static const struct sonde_header message = { sizeof(message), SONDE_MESSAGE_STOP, 0 };
	int saved = errno;

	if (held) {
		postponed = true;
	} else if (running && !stopping) {
		stopping = true;
		/* A full stream means that the agent is still loading, and will soon take it. */
		send_all(stream_fd, &message, sizeof(message));
	}
	errno = saved;
}

void stop_hold(bool hold)
{
	held = hold;
	if (!hold && postponed)
		stop_now();
}

static void on_timeout(int number __maybe_unused)
{
	stop_now();
}

static void on_interrupt(int number __maybe_unused)
{
	static uint64_t first;
	int saved = errno;

	if (!interrupted)
		first = monotonic_ns();
	interrupted = true;
	if (running && monotonic_ns() - first < ECHO_NS) {
		stop_now();
	} else {
		gave_up = true;
		shutdown(stream_fd, SHUT_RDWR);
	}
	errno = saved;
}

/* Without SA_RESTART, so that giving up gets us out of a write that nobody reads. */
static struct handling {
	int number;
	void (*handler)(int);
	struct sigaction before;
} handlings[] = {
	{ .number = SIGINT, .handler = on_interrupt },
	{ .number = SIGTERM, .handler = on_interrupt },
	{ .number = SIGALRM, .handler = on_timeout },
	{ .number = SIGPIPE, .handler = SIG_IGN },
	{ .number = SIGXFSZ, .handler = SIG_IGN },
};

void stop_init(int stream, bool takes_interrupts)
{
	sigset_t ours;

	stream_fd = stream;
	running = stopping = interrupted = gave_up = false;
	sigemptyset(&ours);
	for (struct handling *h = handlings; h < handlings + ARRAY_SIZE(handlings); h++) {
		struct sigaction action = { .sa_handler = h->handler };

		sigaction(h->number,
			  takes_interrupts || h->handler != on_interrupt ? &action : NULL,
			  &h->before);
		sigaddset(&ours, h->number);
	}
	sigprocmask(SIG_UNBLOCK, &ours, NULL);
}

void stop_deinit(void)
{
	stop_after(0);
	for (struct handling *h = handlings; h < handlings + ARRAY_SIZE(handlings); h++)
		sigaction(h->number, &h->before, NULL);
}

void stop_ignore_when_over(void)
{
	for (struct handling *h = handlings; h < handlings + ARRAY_SIZE(handlings); h++)
		if (h->handler == on_interrupt)
			h->before.sa_handler = SIG_IGN;
}

void stop_set_running(void)
{
	running = true;
}

void stop_after(uint64_t ns)
{
	uint64_t us = ns / 1000 + (ns % 1000 != 0);
	struct itimerval timer = { .it_value = { (time_t)(us / 1000000), (long)(us % 1000000) } };

	setitimer(ITIMER_REAL, &timer, NULL);
}

bool stop_interrupted(void)
{
	return interrupted;
}

bool stop_gave_up(void)
{
	return gave_up;
}
