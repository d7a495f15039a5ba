// SPDX-License-Identifier: GPL-2.0
#include "machine/remote/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "machine/remote/address.h"

#define MAX_NOISE ((size_t)64 << 10) /* from the login shell, before the greeting */
#define MAX_COMPLAINT 1024
#define MAX_LIST_SIZE ((size_t)64 << 20)
#define PARTING_MS 2000

enum {
	WATCH_REQUESTS,
	WATCH_AGENT = RELAY_FDS,
	WATCH_LINK = 2 * RELAY_FDS,
	WATCH_COMPLAINTS,
	WATCH_WAKE,
	N_WATCHES
};

/* The thread holds the lock, except while it waits. */
static struct connection {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	int wake;
	int pidfd; /* of the command */
	int requests_fd, complaints_fd;
	struct strbuf complaints; /* the end of the command's stderr */
	struct link link;
	struct relay requests, agent;
	bool is_greeted, is_lost, agent_has_ended;
	int agent_status;
	struct failure failure; /* why it is lost, or why the agent did not start */
	uint64_t heard_ns, pinged_ns;
} self = { PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

static void read_complaints(void)
{
	struct strbuf *text = &self.complaints;
	ssize_t got = read(self.complaints_fd, strbuf_reserve(text, MAX_COMPLAINT), MAX_COMPLAINT);

	if (got <= 0) {
		close_fd(&self.complaints_fd);
		return;
	}
	strbuf_set_len(text, text->len + got);
	strbuf_consume(text, text->len - MIN(text->len, MAX_COMPLAINT));
}

/* As one line. A command may say why only after it has closed its output. */
static const char *last_complaints(void)
{
	struct pollfd complaints = { self.complaints_fd, .events = POLLIN };
	struct strbuf *text = &self.complaints;
	size_t len = 0;

	for (int i = 0; i < 64 && self.complaints_fd >= 0 && poll(&complaints, 1, 250) > 0; i++)
		read_complaints();
	for (size_t i = 0; i < text->len; i++)
		if (!strchr(" \r\n", text->data[i]))
			text->data[len++] = text->data[i];
		else if (len && text->data[len - 1] != ' ')
			text->data[len++] = ' ';
	if (text->len)
		strbuf_set_len(text, len - (len && text->data[len - 1] == ' '));
	return strbuf_str(text);
}

static void lose(const char *how)
{
	const char *said = last_complaints();

	failure_set(&self.failure, "%s%s%s", how, *said ? ": " : "", said);
	self.is_lost = true;
}

static void find_greeting(void)
{
	struct strbuf *in = &self.link.in;
	const char *greeting =
		memmem(strbuf_str(in), in->len, REMOTE_GREETING, strlen(REMOTE_GREETING));

	self.is_greeted = greeting;
	if (greeting)
		strbuf_consume(in, greeting - in->data + strlen(REMOTE_GREETING));
	else if (in->len > MAX_NOISE)
		lose("what answers there is not Sonde");
}

static void take_frame(const struct frame *frame, const char *data)
{
	if (frame->session == REQUEST_SESSION) {
		relay_take(&self.requests, frame, data);
	} else if (frame->session != self.agent.session) {
		return;
	} else if (frame->type == FRAME_EXIT || frame->type == FRAME_FAILED) {
		failure_set(&self.failure, "%.*s", (int)frame->size, data);
		self.agent_status = frame->type == FRAME_EXIT ? frame->value & 0xff : -1;
		self.agent_has_ended = true;
	} else {
		relay_take(&self.agent, frame, data);
	}
}

static void read_link(void)
{
	struct frame frame;
	const char *data;

	link_receive(&self.link);
	if (!self.is_greeted)
		find_greeting();
	while (self.is_greeted && (data = link_next(&self.link, &frame)))
		take_frame(&frame, data);
	if (self.is_greeted)
		self.heard_ns = monotonic_ns();
	if (self.link.closed)
		lose(self.is_greeted ? "the connection was lost" : "cannot connect");
}

/* A slow upload is no silence. */
static void check_silence(bool has_sent)
{
	autofree char *how = NULL;

	if (has_sent && !self.is_greeted)
		self.heard_ns = monotonic_ns();
	if (monotonic_ns() - self.heard_ns <= remote_patience() * 1000000000ULL)
		return;
	how = xasprintf("%s for %d seconds",
			self.is_greeted ? "the machine has said nothing" :
					  "cannot connect: there has been no answer",
			remote_patience());
	lose(how);
}

static void ping_if_due(void)
{
	if (!self.is_greeted || monotonic_ns() - self.pinged_ns < PING_MS * 1000000ULL)
		return;
	link_shrink(&self.link);
	link_send(&self.link, (struct frame){ .type = FRAME_PING, .value = remote_patience() },
		  NULL);
	self.pinged_ns = monotonic_ns();
}

static void serve_once(void)
{
	uint32_t session = self.agent.session;
	struct pollfd watch[N_WATCHES];

	ping_if_due();
	relay_watch(&self.requests, watch + WATCH_REQUESTS);
	relay_watch(&self.agent, watch + WATCH_AGENT);
	/* What follows the preamble too closely might be read with it. */
	if (!self.is_greeted)
		watch[WATCH_REQUESTS + TWO_WAY_STREAM].fd = -1;
	watch[WATCH_LINK] = link_flush(&self.link);
	watch[WATCH_COMPLAINTS] = (struct pollfd){ self.complaints_fd, .events = POLLIN };
	watch[WATCH_WAKE] = (struct pollfd){ self.wake, .events = POLLIN };
	pthread_mutex_unlock(&self.lock);
	poll(watch, N_WATCHES, PING_MS);
	pthread_mutex_lock(&self.lock);
	eventfd_read(self.wake, &(eventfd_t){ 0 });
	relay_act(&self.requests, watch + WATCH_REQUESTS);
	if (session == self.agent.session)
		relay_act(&self.agent, watch + WATCH_AGENT);
	if (watch[WATCH_COMPLAINTS].revents)
		read_complaints();
	if (watch[WATCH_LINK].revents & ~POLLOUT)
		read_link();
	if (!self.is_lost)
		check_silence(watch[WATCH_LINK].revents & POLLOUT);
}

static void end_relay(struct relay *relay)
{
	static const int no_fds[RELAY_FDS] = { -1, -1, -1, -1 };

	relay_deinit(relay);
	relay_init(relay, &self.link, relay->session, no_fds, NEAR_SIDE);
}

static void *serve(void *unused __maybe_unused)
{
	pthread_mutex_lock(&self.lock);
	while (!self.is_lost) {
		serve_once();
		if (self.agent_has_ended && !relay_has_pending(&self.agent)) {
			end_relay(&self.agent);
			pthread_cond_broadcast(&self.changed);
		}
	}
	end_relay(&self.requests);
	end_relay(&self.agent);
	pthread_cond_broadcast(&self.changed);
	pthread_mutex_unlock(&self.lock);
	return NULL;
}

/* Signals are for the other thread. */
static int start_thread(void)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(&thread, NULL, serve, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return errno ? -1 : 0;
}

int connection_open(struct command *command, struct bytes preamble, struct failure *why)
{
	int fds[RELAY_FDS] = { -1, -1, -1, -1 }, link = -1;
	autoclose int their_link = -1, their_complaints = -1;
	pid_t pid;

	self.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (self.wake < 0 || relay_open_stream(TWO_WAY_STREAM, &link, &their_link) ||
	    relay_open_stream(STDERR_FILENO, &self.complaints_fd, &their_complaints) ||
	    relay_open_stream(TWO_WAY_STREAM, &fds[TWO_WAY_STREAM], &self.requests_fd))
		return fail_errno(why, "cannot connect");
	command->fds[STDIN_FILENO] = command->fds[STDOUT_FILENO] = their_link;
	command->fds[STDERR_FILENO] = their_complaints;
	command->n_fds = STDERR_FILENO + 1;
	pid = subprocess_start(command, why);
	if (pid < 0)
		return -1;
	self.pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	link_init(&self.link, link);
	strbuf_add(&self.link.out, preamble.data, preamble.size);
	relay_init(&self.requests, &self.link, REQUEST_SESSION, fds, NEAR_SIDE);
	relay_init(&self.agent, &self.link, REQUEST_SESSION, (int[]){ -1, -1, -1, -1 }, NEAR_SIDE);
	self.heard_ns = monotonic_ns();
	return start_thread() ? fail_errno(why, "cannot connect") : 0;
}

void connection_close(void)
{
	pthread_mutex_lock(&self.lock);
	shutdown(self.link.fd, SHUT_WR);
	if (!self.is_lost)
		poll(&(struct pollfd){ self.pidfd, .events = POLLIN }, 1, PARTING_MS);
	self.is_lost = true;
	pthread_mutex_unlock(&self.lock);
}

void connection_abort(const char *cause)
{
	pthread_mutex_lock(&self.lock);
	if (!self.is_lost)
		failure_set(&self.failure, "%s", cause);
	failure_report(&self.failure);
	exit(EXIT_FAILURE);
}

/* Room grows with what has come, and not with what is announced. */
static int receive_answer(size_t size, struct strbuf *answer)
{
	for (size_t piece; size; size -= piece) {
		piece = MIN(size, SMALL_FILE);
		if (receive_all(self.requests_fd, strbuf_reserve(answer, piece), piece))
			return -1;
		strbuf_set_len(answer, answer->len + piece);
	}
	return 0;
}

/* Names are asked for all through a run, whose rows must still be sent on if the machine is lost.
 */
static int fail_to_ask(uint32_t type)
{
	bool is_lost;

	pthread_mutex_lock(&self.lock);
	is_lost = self.is_lost;
	pthread_mutex_unlock(&self.lock);
	if (type != ASK_JIT_NEWS || !is_lost)
		connection_abort("the machine has stopped answering as it should");
	errno = ECONNRESET;
	return -1;
}

int connection_ask(uint32_t type, const char *subject, size_t needed, struct strbuf *answer)
{
	const struct request request = { type, strlen(subject), needed };
	struct answer head;
	STRBUF(whole);

	strbuf_add(&whole, &request, sizeof(request));
	strbuf_adds(&whole, subject);
	if (send_all(self.requests_fd, whole.data, whole.len) ||
	    receive_all(self.requests_fd, &head, sizeof(head)) ||
	    head.size > (type == REQUEST_FETCH ? MAX_REMOTE_FILE : MAX_LIST_SIZE) ||
	    receive_answer(head.size, answer))
		return fail_to_ask(type);
	errno = (int)MIN(head.error, EHWPOISON);
	return head.error ? -1 : 0;
}

void connection_start_agent(struct bytes agent, const int fds[RELAY_FDS])
{
	struct frame start = { .type = FRAME_START, .size = agent.size };
	int copies[RELAY_FDS];

	pthread_mutex_lock(&self.lock);
	for (int i = 0; i < RELAY_FDS; i++) {
		copies[i] = self.is_lost ? -1 : fcntl(fds[i], F_DUPFD_CLOEXEC, 0);
		start.value |= (copies[i] >= 0) << i;
	}
	start.session = self.agent.session + 1;
	self.agent_has_ended = false;
	relay_init(&self.agent, &self.link, start.session, copies, NEAR_SIDE);
	link_send(&self.link, start, agent.data);
	eventfd_write(self.wake, 1);
	pthread_mutex_unlock(&self.lock);
}

int connection_wait_for_agent(struct failure *why)
{
	int status;

	pthread_mutex_lock(&self.lock);
	while (!self.is_lost && (!self.agent_has_ended || relay_has_pending(&self.agent)))
		pthread_cond_wait(&self.changed, &self.lock);
	status = self.agent_has_ended ? self.agent_status : -1;
	*why = self.failure;
	pthread_mutex_unlock(&self.lock);
	return status;
}
