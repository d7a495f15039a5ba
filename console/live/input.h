/* SPDX-License-Identifier: GPL-2.0 */
/* Hands our standard input to a script that has input probes, a piece each time that it asks. */
#ifndef SONDE_CONSOLE_LIVE_INPUT_H
#define SONDE_CONSOLE_LIVE_INPUT_H

#include "console/live/channel.h"
#include "console/live/module.h"

struct console_input {
	bool used, by_key; /* by the script's sites */
	bool wanted;	   /* the run has asked for more */
	bool handles_signals;
};

void input_init(struct console_input *input, const struct module *module);
void input_deinit(struct console_input *input);

/* Returns once what is wanted has been sent, there is something to receive, or time is up. */
void input_forward(struct console_input *input, struct channel *channel, int timeout_ms);

#endif
