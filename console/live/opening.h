/* SPDX-License-Identifier: GPL-2.0 */
/* The two rows with which the feed of a live run starts. */
#ifndef SONDE_CONSOLE_LIVE_OPENING_H
#define SONDE_CONSOLE_LIVE_OPENING_H

#include "console/live/decoder.h"
#include "console/live/run.h"

/*
 * The script's settings, with what the user has chosen in their place. Fails, with the place in the
 * script, if its rows or settings do not suit the report that it names.
 */
int opening_settings(struct arena *arena, const struct decoder *decoder, const struct view *view,
		     struct row *settings, struct failure *why);

struct row opening_run_fact(struct arena *arena, const struct run_options *options);

#endif
