/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways in which the console ends a run: SIGINT, SIGTERM and -T. Signal handlers tell the agent
 * themselves, so that probes stop on time even while the console waits for a slow reader.
 *
 * Before the run is under way, and when it is repeated, a signal gives up: it shuts the stream.
 */
#ifndef SONDE_CONSOLE_STOP_H
#define SONDE_CONSOLE_STOP_H

#include "lib/util.h"

void stop_init(int stream, bool takes_interrupts);
void stop_deinit(void);

/* From here on, every message to the agent is a bare header, which cannot be cut in two. */
void stop_set_running(void);

/* For a run whose keeper may ask it to stop just as it ends by itself. */
void stop_ignore_when_over(void);

void stop_now(void);
/* While held, a request to stop waits, so as not to land in the middle of another message. */
void stop_hold(bool hold);
void stop_after(uint64_t ns);

bool stop_interrupted(void);
bool stop_gave_up(void);

#endif
