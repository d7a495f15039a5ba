/* SPDX-License-Identifier: GPL-2.0 */
/* The messages that start a run. */
#ifndef SONDE_CONSOLE_LIVE_SETUP_H
#define SONDE_CONSOLE_LIVE_SETUP_H

#include "console/live/run.h"
#include "console/live/module.h"

/* Appends them all, from TARGET to RUN. Fails for a -G setting that the script cannot take. */
int setup_compose(struct arena *arena, const struct module *module,
		  const struct run_options *options, struct strbuf *messages, struct failure *why);

#endif
