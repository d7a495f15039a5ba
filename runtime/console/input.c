// SPDX-License-Identifier: GPL-2.0
#include "runtime/console/input.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "lib/log.h"

#define BACKGROUND_POLL_MS 200

void input_init(struct console_input *input, const struct module *module)
{
	for (u32 i = 0; i < module->sites.n; i++) {
		const struct sonde_site *site = &module->sites.v[i];

		input->used |= site->source == SONDE_SOURCE_INPUT;
		input->by_key |= site->source == SONDE_SOURCE_INPUT && !site->param[0];
	}
}

void input_deinit(struct console_input *input)
{
	if (input->terminal_changed)
		tcsetattr(STDIN_FILENO, TCSANOW, &input->terminal);
}

/* Touching a terminal from the background would stop us. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static void take_keys(struct console_input *input)
{
	struct termios keys;

	if (!input->by_key || input->terminal_changed || tcgetattr(STDIN_FILENO, &input->terminal))
		return;
	keys = input->terminal;
	keys.c_lflag &= ~(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	input->terminal_changed = !tcsetattr(STDIN_FILENO, TCSANOW, &keys);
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

void input_forward(struct console_input *input, struct channel *channel)
{
	while (input->wanted) {
		bool background = is_in_background();
		struct pollfd polls[] = {
			{ .fd = channel->fd, .events = POLLIN },
			{ .fd = background ? -1 : STDIN_FILENO, .events = POLLIN },
		};

		if (!background)
			take_keys(input);
		poll(polls, ARRAY_SIZE(polls), background ? BACKGROUND_POLL_MS : -1);
		if (polls[1].revents && !is_in_background())
			send_piece(input, channel);
		if (polls[0].revents)
			return;
	}
}
