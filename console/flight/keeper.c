// SPDX-License-Identifier: GPL-2.0
#include "console/flight/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "console/flight/holdings.h"
#include "console/flight/sockets.h"

#define MAX_VISITORS 16
/* What a pipe may be made to hold, by default. */
#define MAX_PIPE_SIZE ((size_t)1 << 20)

enum {
	FD_READER,
	FD_OUTPUT,
	FD_MESSAGES,
	FD_SIGNALS,
	FD_LISTENER,
	FD_VISITORS, /* clients that have yet to say what they want */
	N_FDS = FD_VISITORS + MAX_VISITORS
};

struct keeper {
	const struct keeper_options *options;
	int fds[N_FDS];
	struct holdings holdings;
	pid_t console; /* 0 once it has ended */
	int status;
	bool is_armed, is_stopping;
	bool is_doomed; /* it goes once the console has ended and nobody reads */
	bool is_over;
	/* Of the reader. */
	bool is_starter;
	bool owes_answer; /* to the piece that it was sent */
};

static void stop_script(struct keeper *keeper)
{
	if (keeper->console && !keeper->is_stopping)
		kill(keeper->console, SIGTERM);
	keeper->is_stopping = true;
}

/* Whoever gives up on starting a recorder does not expect to have one. */
static void drop_reader(struct keeper *keeper)
{
	close_fd(&keeper->fds[FD_READER]);
	if (keeper->is_starter) {
		keeper->is_doomed = true;
		stop_script(keeper);
	}
	keeper->is_starter = keeper->owes_answer = false;
}

static bool send_packet(int fd, const struct flight_packet *packet)
{
	return send(fd, packet, FLIGHT_HEAD_SIZE + packet->len, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static bool send_state(const struct keeper *keeper, int fd, enum flight_reply type)
{
	const char *output = keeper->options->output ?: "";
	struct flight_packet state = {
		.type = type,
		.has_reader = keeper->fds[FD_READER] >= 0,
		.has_ended = !keeper->console,
		.status = keeper->status,
		.held = holdings_size(&keeper->holdings),
		.overwritten = keeper->holdings.output.overwritten,
		.len = strnlen(output, FLIGHT_PIECE_SIZE),
	};

	memcpy(state.text, output, state.len);
	return send_packet(fd, &state);
}

static void serve_reader(struct keeper *keeper)
{
	const struct flight_packet *piece;
	int fd = keeper->fds[FD_READER];

	if (fd < 0 || keeper->owes_answer)
		return;
	piece = holdings_next(&keeper->holdings);
	if (piece) {
		keeper->owes_answer = true;
		if (!send_packet(fd, piece))
			drop_reader(keeper);
	} else if (!keeper->console && !keeper->is_starter && !holdings_size(&keeper->holdings)) {
		close_fd(&keeper->fds[FD_LISTENER]);
		send_state(keeper, fd, FLIGHT_ENDED);
		keeper->is_over = true;
	} else if (holdings_reached_limit(&keeper->holdings)) {
		keeper->is_starter &= !send_state(keeper, fd, FLIGHT_DETACHED);
		drop_reader(keeper);
	}
}

static void keep_reader_to_the_end(struct keeper *keeper)
{
	keeper->is_doomed |= keeper->is_starter;
	keeper->is_starter = false;
	holdings_set_limit(&keeper->holdings, ALL_TO_COME, ALL_TO_COME);
}

/* Returns the request, 0 if there is none yet, or -1 if the client has gone. */
static int receive_request(int fd)
{
	struct sonde_header request;
	ssize_t len = recv(fd, &request, sizeof(request), MSG_DONTWAIT);

	if (len < 0 && errno == EAGAIN)
		return 0;
	/* A client that left a packet unread. This comes ahead of what it sent before. */
	if (len < 0 && errno == ECONNRESET)
		len = recv(fd, &request, sizeof(request), MSG_DONTWAIT);
	return len == sizeof(request) && request.type ? request.type : -1;
}

static void hear_reader(struct keeper *keeper)
{
	int request;

	while (keeper->fds[FD_READER] >= 0 && (request = receive_request(keeper->fds[FD_READER]))) {
		switch (request) {
		case FLIGHT_MORE:
			if (keeper->owes_answer)
				holdings_release(&keeper->holdings);
			keeper->owes_answer = false;
			break;
		case FLIGHT_STOP:
			keep_reader_to_the_end(keeper);
			stop_script(keeper);
			break;
		case FLIGHT_DETACH:
			holdings_set_limit(&keeper->holdings, 0, 0);
			break;
		default:
			drop_reader(keeper);
		}
	}
}

static void hear_visitor(struct keeper *keeper, int *fd)
{
	struct holdings *holdings = &keeper->holdings;
	int request = receive_request(*fd);
	bool would_read = request == FLIGHT_FOLLOW || request == FLIGHT_DRAIN;

	if (!request)
		return;
	if (request == FLIGHT_DESCRIBE) {
		send_state(keeper, *fd, FLIGHT_STATE);
	} else if (would_read && keeper->fds[FD_READER] >= 0) {
		send_state(keeper, *fd, FLIGHT_BUSY);
	} else if (would_read && send_state(keeper, *fd, FLIGHT_STATE)) {
		keeper->fds[FD_READER] = take_fd(fd);
		if (request == FLIGHT_DRAIN)
			holdings_set_limit(holdings, holdings->output.tail,
					   holdings->messages.tail);
		else
			keep_reader_to_the_end(keeper);
	}
	close_fd(fd);
}

static int *room_for_visitor(struct keeper *keeper)
{
	for (int i = FD_VISITORS; i < N_FDS; i++)
		if (keeper->fds[i] < 0)
			return &keeper->fds[i];
	return NULL;
}

static size_t read_pipe(int *fd, char to[FLIGHT_PIECE_SIZE])
{
	ssize_t len = *fd < 0 ? -1 : read(*fd, to, FLIGHT_PIECE_SIZE);

	if (!len)
		close_fd(fd);
	return MAX(len, 0);
}

/* Messages are read first and added last, so that none overtakes the output that preceded it. */
static bool read_console(struct keeper *keeper)
{
	char output[FLIGHT_PIECE_SIZE], messages[FLIGHT_PIECE_SIZE];
	size_t messages_len = read_pipe(&keeper->fds[FD_MESSAGES], messages);
	size_t output_len = read_pipe(&keeper->fds[FD_OUTPUT], output);

	text_ring_add(&keeper->holdings.output, output, output_len);
	holdings_add_messages(&keeper->holdings, messages, messages_len);
	return output_len || messages_len;
}

/* The command of -c has these pipes too, and may go on filling them. */
static void catch_up(struct keeper *keeper)
{
	for (size_t size = 0; size < MAX_PIPE_SIZE && read_console(keeper);)
		size += FLIGHT_PIECE_SIZE;
}

static void say(struct keeper *keeper, const char *error)
{
	autofree char *line = xasprintf("sonde: error: %s\n", error);

	holdings_add_messages(&keeper->holdings, line, strlen(line));
}

static void on_armed(struct keeper *keeper)
{
	catch_up(keeper);
	keeper->is_armed = true;
	if (keeper->is_starter)
		holdings_set_limit(&keeper->holdings, 0, keeper->holdings.messages.tail);
}

/* Not so for /dev/stdout and the like. */
static bool writes_to_files(const struct keeper *keeper)
{
	const char *output = keeper->options->output;
	struct stat file;

	return output && keeper->is_armed && (stat(output, &file) || S_ISREG(file.st_mode));
}

static void on_child(struct keeper *keeper)
{
	int status;

	if (!keeper->console || waitpid(keeper->console, &status, WNOHANG) <= 0)
		return;
	keeper->console = 0;
	catch_up(keeper);
	close_fd(&keeper->fds[FD_OUTPUT]);
	close_fd(&keeper->fds[FD_MESSAGES]);
	keeper->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
	if (WIFSIGNALED(status) && !keeper->is_armed && keeper->is_stopping) {
		say(keeper, "interrupted before the run began");
	} else if (WIFSIGNALED(status)) {
		autofree char *error =
			xasprintf("the flight recorder's console was killed by signal %d (%s)",
				  WTERMSIG(status), strsignal(WTERMSIG(status)));

		say(keeper, error);
	}
	if (!keeper->is_armed)
		keep_reader_to_the_end(keeper);
}

/* When it is repeated, the console gives up on the script, and we on the reader. */
static void on_termination(struct keeper *keeper)
{
	keeper->is_over = keeper->is_doomed && !keeper->console;
	if (keeper->console)
		kill(keeper->console, SIGTERM);
	keeper->is_doomed = keeper->is_stopping = true;
}

/* Signals come in the order of their numbers, so SIGUSR1 is seen before SIGCHLD. */
static void take_signals(struct keeper *keeper)
{
	struct signalfd_siginfo info;

	while (read(keeper->fds[FD_SIGNALS], &info, sizeof(info)) == sizeof(info)) {
		switch (info.ssi_signo) {
		case SIGUSR1:
			if (!keeper->is_armed && (pid_t)info.ssi_pid == keeper->console)
				on_armed(keeper);
			break;
		case SIGUSR2:
			if (keeper->console && keeper->is_armed && keeper->options->output)
				kill(keeper->console, SIGUSR2);
			break;
		case SIGCHLD:
			on_child(keeper);
			break;
		default:
			on_termination(keeper);
		}
	}
}

static void step(struct keeper *keeper)
{
	int *room = room_for_visitor(keeper);
	struct pollfd polls[N_FDS];

	for (int i = 0; i < N_FDS; i++)
		polls[i] = (struct pollfd){ .fd = keeper->fds[i], .events = POLLIN };
	if (!room)
		polls[FD_LISTENER].fd = -1;
	poll(polls, N_FDS, -1);
	if (polls[FD_OUTPUT].revents || polls[FD_MESSAGES].revents)
		read_console(keeper);
	if (polls[FD_SIGNALS].revents)
		take_signals(keeper);
	hear_reader(keeper);
	for (int i = FD_VISITORS; i < N_FDS; i++)
		if (polls[i].revents)
			hear_visitor(keeper, &keeper->fds[i]);
	if (room && polls[FD_LISTENER].revents)
		*room = flight_accept(keeper->fds[FD_LISTENER]);
}

/* One that writes to files goes with its script, unless it would take messages with it. */
static void keep(struct keeper *keeper)
{
	bool has_tried_saving = false;

	for (serve_reader(keeper); !keeper->is_over; serve_reader(keeper)) {
		if (!keeper->console && keeper->fds[FD_READER] < 0) {
			if (!has_tried_saving && writes_to_files(keeper) &&
			    !holdings_save(&keeper->holdings, keeper->options->output))
				break;
			if (keeper->is_doomed)
				break;
			has_tried_saving = true;
		}
		step(keeper);
	}
}

static void leave_all_behind(const struct keeper_options *options)
{
	int low = MIN(options->listener, options->starter);
	int high = MAX(options->listener, options->starter);
	int null = open("/dev/null", O_RDWR);

	setsid();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close_range(STDERR_FILENO + 1, low - 1, 0);
	close_range(low + 1, high - 1, 0);
	close_range(high + 1, ~0U, 0);
}

static int catch_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		signal(numbers[i], SIG_DFL);
		sigaddset(&set, numbers[i]);
	}
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Leaves the end that is written to in the place of a standard descriptor. */
static int divert(int fd)
{
	int ends[2];

	if (pipe(ends))
		return -1;
	dup2(ends[1], fd);
	close(ends[1]);
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	return ends[0];
}

static pid_t fork_console(int fds[N_FDS])
{
	pid_t pid;

	fds[FD_SIGNALS] = catch_signals();
	fds[FD_OUTPUT] = divert(STDOUT_FILENO);
	fds[FD_MESSAGES] = divert(STDERR_FILENO);
	pid = fds[FD_SIGNALS] < 0 || fds[FD_OUTPUT] < 0 || fds[FD_MESSAGES] < 0 ? -1 : fork();
	if (pid > 0) {
		dup2(STDIN_FILENO, STDOUT_FILENO);
		dup2(STDIN_FILENO, STDERR_FILENO);
	}
	return pid;
}

static int become_console(const struct keeper_options *options, pid_t keeper)
{
	sigset_t none;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != keeper)
		return EXIT_FAILURE;
	close_range(STDERR_FILENO + 1, ~0U, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return options->run_console(options->context, keeper);
}

int keeper_run(const struct keeper_options *options)
{
	struct keeper keeper = { .options = options, .is_starter = true };
	pid_t self = getpid(), console;

	leave_all_behind(options);
	flight_take_over(options->listener);
	for (int i = 0; i < N_FDS; i++)
		keeper.fds[i] = -1;
	keeper.fds[FD_LISTENER] = options->listener;
	keeper.fds[FD_READER] = options->starter;
	console = fork_console(keeper.fds);
	if (!console)
		return become_console(options, self);
	if (console < 0) {
		autofree char *error = xasprintf("cannot start a console: %s", strerror(errno));

		holdings_init(&keeper.holdings, FLIGHT_PIECE_SIZE);
		say(&keeper, error);
		keeper.status = EXIT_FAILURE;
		keep_reader_to_the_end(&keeper);
	} else {
		holdings_init(&keeper.holdings, options->size);
		holdings_set_limit(&keeper.holdings, 0, ALL_TO_COME);
		keeper.console = console;
	}
	keep(&keeper);
	holdings_deinit(&keeper.holdings);
	return keeper.status;
}
