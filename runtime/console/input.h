/* SPDX-License-Identifier: GPL-2.0 */
/* Hands our standard input to a script that has input probes, a piece each time that it asks. */
#ifndef SONDE_CONSOLE_INPUT_H
#define SONDE_CONSOLE_INPUT_H

#include <termios.h>

#include "runtime/console/channel.h"
#include "runtime/console/module.h"

struct console_input {
	bool used, by_key; /* by the script's sites */
	bool wanted;	   /* the run has asked for more */
	bool terminal_changed;
	struct termios terminal; /* as it was */
};

void input_init(struct console_input *input, const struct module *module);
void input_deinit(struct console_input *input);

/* Returns once what is wanted has been sent, or there is something to receive. */
void input_forward(struct console_input *input, struct channel *channel);

#endif
