// SPDX-License-Identifier: GPL-2.0
/* sonde-init: the first process of a guest. Runs the commands that the supervisor sends. */
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/guest/init/command.h"
#include "machine/guest/init/system.h"
#include "machine/guest/guest.h"
#include "machine/guest/protocol.h"
#include "machine/link/relay.h"

#define GRACE_SECONDS 5

struct session {
	struct relay relay;
	pid_t pid;
	bool exited;
	int status;
};

enum {
	WATCH_HOST,
	WATCH_CHILDREN,
	WATCH_STREAMS
};

static struct link host;
static struct session sessions[MAX_SESSIONS];
static int n_sessions;

static struct session *find_session(uint32_t number)
{
	for (int i = 0; i < n_sessions; i++)
		if (sessions[i].relay.session == number)
			return &sessions[i];
	return NULL;
}

static void remove_session(struct session *session)
{
	relay_deinit(&session->relay);
	*session = sessions[--n_sessions];
}

static void start_session(const struct frame *frame, const char *data)
{
	struct frame reply = { .type = FRAME_STARTED, .session = frame->session };
	int fds[GUEST_FDS];
	pid_t pid = command_start(data, frame->size, fds);
	STRBUF(report);

	if (pid < 0) {
		strbuf_addf(&report, "cannot start a process in the guest: %m");
		reply.type = FRAME_FAILED;
		reply.size = report.len;
	} else {
		sessions[n_sessions] = (struct session){ .pid = pid };
		relay_init(&sessions[n_sessions++].relay, &host, frame->session, fds, FAR_SIDE);
	}
	link_send(&host, reply, report.data);
}

/* A command that has only just been forked does not lead a group yet. */
static void signal_session(const struct session *session, int number)
{
	if (!session->exited && (number > 0 || kill(-session->pid, -number)))
		kill(session->pid, abs(number));
}

/* The command gets a moment to leave the guest tidy for others: to unload its module, say. */
static void hang_up(struct session *session)
{
	signal_session(session, -SIGHUP);
	if (!session->exited && !fork()) {
		closefrom(0);
		sleep(GRACE_SECONDS);
		kill(-session->pid, SIGKILL);
		_exit(0);
	}
	remove_session(session);
}

static void take_frame(const struct frame *frame, const char *data)
{
	struct session *session = find_session(frame->session);
	struct setup setup;

	if (frame->type == FRAME_PING) {
		link_send(&host, *frame, data);
	} else if (frame->type == FRAME_SETUP) {
		memcpy(&setup, data, sizeof(setup));
		system_set_up(&setup);
	} else if (frame->type == FRAME_START) {
		start_session(frame, data);
	} else if (session && frame->type == FRAME_SIGNAL) {
		signal_session(session, frame->value);
	} else if (session && frame->type == FRAME_KILL) {
		hang_up(session);
	} else if (session) {
		relay_take(&session->relay, frame, data);
	}
}

static void read_host(void)
{
	struct frame frame;
	const char *data;

	link_receive(&host);
	while ((data = link_next(&host, &frame)))
		take_frame(&frame, data);
}

static void reap(int children)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(children, &info, sizeof(info)) < 0)
		return;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		for (struct session *session = sessions; session < sessions + n_sessions;
		     session++) {
			if (session->pid != pid || session->exited)
				continue;
			session->exited = true;
			session->status =
				WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
			relay_wind_down(&session->relay);
		}
	}
}

/* The status follows the last of the output. */
static void report_exits(void)
{
	for (int i = n_sessions; i--;) {
		struct session *session = &sessions[i];
		struct frame frame = {
			.type = FRAME_EXIT,
			.session = session->relay.session,
			.value = session->status,
		};

		if (session->exited && !relay_is_reading(&session->relay)) {
			link_send(&host, frame, NULL);
			remove_session(session);
		}
	}
}

static void serve_once(int children)
{
	struct pollfd watch[WATCH_STREAMS + MAX_SESSIONS * GUEST_FDS];

	watch[WATCH_HOST] = link_flush(&host);
	watch[WATCH_CHILDREN] = (struct pollfd){ .fd = children, .events = POLLIN };
	for (int i = 0; i < n_sessions; i++)
		relay_watch(&sessions[i].relay, &watch[WATCH_STREAMS + i * GUEST_FDS]);
	if (poll(watch, WATCH_STREAMS + n_sessions * GUEST_FDS, -1) < 0)
		return;
	for (int i = 0; i < n_sessions; i++)
		relay_act(&sessions[i].relay, &watch[WATCH_STREAMS + i * GUEST_FDS]);
	if (watch[WATCH_HOST].revents & POLLIN)
		read_host();
	if (watch[WATCH_CHILDREN].revents)
		reap(children);
	report_exits();
}

int main(void)
{
	sigset_t signals;
	int children;

	if (getpid() != 1)
		return 2;
	link_init(&host, system_start());
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	children = signalfd(-1, &signals, SFD_CLOEXEC);
	if (children < 0)
		die("watch for children");
	/*
	 * However busy the commands are, the supervisor must not take the guest for hung. A
	 * real-time task would not leave a CPU that has oopsed.
	 */
	sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){});
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	link_send(&host, (struct frame){ .type = FRAME_BOOTED }, NULL);
	for (;;)
		serve_once(children);
}
