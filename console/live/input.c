// SPDX-License-Identifier: GPL-2.0
#include "console/live/input.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "lib/log.h"

#define BACKGROUND_POLL_MS 200

/* There is one terminal, and signal handlers change it. */
static struct termios usual_terminal;
static volatile sig_atomic_t is_terminal_changed, has_been_stopped;

void input_init(struct console_input *input, const struct module *module)
{
	for (u32 i = 0; i < module->sites.n; i++) {
		const struct sonde_site *site = &module->sites.v[i];

		input->used |= site->source == SONDE_SOURCE_INPUT;
		input->by_key |= site->source == SONDE_SOURCE_INPUT && !site->param[0];
	}
}

static void restore_terminal(void)
{
	if (is_terminal_changed)
		tcsetattr(STDIN_FILENO, TCSANOW, &usual_terminal);
	is_terminal_changed = false;
}

void input_deinit(struct console_input *input)
{
	if (input->handles_signals) {
		signal(SIGTSTP, SIG_DFL);
		signal(SIGCONT, SIG_DFL);
	}
	restore_terminal();
}

/* The shell gets its terminal back for as long as we are stopped. It has reset itself by now. */
static void on_suspend(int number)
{
	int saved = errno;

	restore_terminal();
	raise(number);
	errno = saved;
}

/* This ends a wait for keys. After SIGSTOP, a shell has put its own settings in place of ours. */
static void on_continue(int number __maybe_unused)
{
	has_been_stopped = true;
}

/* Touching a terminal from the background would stop us. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static void catch_stops(struct console_input *input)
{
	struct sigaction before;

	sigaction(SIGCONT, &(struct sigaction){ .sa_handler = on_continue, .sa_flags = SA_RESTART },
		  NULL);
	if (!sigaction(SIGTSTP, NULL, &before) && before.sa_handler != SIG_IGN)
		sigaction(SIGTSTP,
			  &(struct sigaction){ .sa_handler = on_suspend,
					       .sa_flags = SA_RESTART | SA_RESETHAND | SA_NODEFER },
			  NULL);
	input->handles_signals = true;
}

static void take_keys(struct console_input *input)
{
	struct termios keys;

	if (!input->by_key || (is_terminal_changed && !has_been_stopped) ||
	    (!is_terminal_changed && tcgetattr(STDIN_FILENO, &usual_terminal)))
		return;
	catch_stops(input);
	has_been_stopped = false;
	is_terminal_changed = true;
	keys = usual_terminal;
	keys.c_lflag &= ~(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
}

static void send_piece(struct console_input *input, struct channel *channel)
{
	struct sonde_input_message message = { .header = { sizeof(message), SONDE_MESSAGE_INPUT } };
	ssize_t length = read(STDIN_FILENO, message.bytes, sizeof(message.bytes));

	if (length < 0 && (errno == EINTR || errno == EAGAIN))
		return;
	if (length < 0)
		log_warning("cannot read the standard input: %s", strerror(errno));
	message.length = MAX(length, 0);
	channel_send(channel, &message, sizeof(message));
	input->wanted = false;
}

void input_forward(struct console_input *input, struct channel *channel, int timeout_ms)
{
	while (input->wanted) {
		bool background = is_in_background();
		struct pollfd polls[] = {
			{ .fd = channel->fd, .events = POLLIN },
			{ .fd = background ? -1 : STDIN_FILENO, .events = POLLIN },
			{ .fd = channel->gate, .events = POLLIN },
		};

		if (!background)
			take_keys(input);
		poll(polls, ARRAY_SIZE(polls),
		     background && timeout_ms < 0 ? BACKGROUND_POLL_MS : timeout_ms);
		if (polls[1].revents && !is_in_background())
			send_piece(input, channel);
		if (polls[0].revents || polls[2].revents || timeout_ms >= 0)
			return;
	}
}
