/* SPDX-License-Identifier: GPL-2.0 */
/* A flight recorder's clients. Each reports what goes wrong, and returns Sonde's exit status. */
#ifndef SONDE_CONSOLE_FLIGHT_READER_H
#define SONDE_CONSOLE_FLIGHT_READER_H

#include "console/flight/sockets.h"
#include "console/reporter.h"

/* Shows a new recorder's messages until its probes are armed, or all if its run ends before. */
int flight_await_start(int fd, const char *name, bool *has_started);

/* Shows what is held and then, unless it is to detach, all that comes. */
int flight_attach(const struct flight_address *address, const struct reporter_options *options,
		  bool detaches);

/* Ends the script, shows the messages, and counts the output. */
int flight_remove(const struct flight_address *address);

int flight_list(const struct flight_addresses *addresses);

#endif
