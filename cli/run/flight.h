/* SPDX-License-Identifier: GPL-2.0 */
/* Flight recorders: runs that go on after the command that started them. */
#ifndef SONDE_CLI_RUN_FLIGHT_H
#define SONDE_CLI_RUN_FLIGHT_H

#include "cli/run/remote.h"

/* Starts, reads, removes or lists them, as the options say. Returns the exit status. */
int run_flight(struct arena *arena, const struct options *options, run_fn *run);

#endif
