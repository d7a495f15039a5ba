/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The console's standard input. The run asks for one piece at a time, so a script that echoes its
 * input cannot get ahead of the reader of its output.
 */
#ifndef SONDE_CORE_RUN_INPUT_H
#define SONDE_CORE_RUN_INPUT_H

#include "runtime/core/run/run.h"

/* For the run's thread. Returns false without memory. */
bool sonde_input_prepare(struct sonde_run *run);
/* Runs the handlers of what has come, and asks for more. */
void sonde_input_serve(struct sonde_run *run);

/* For any thread. Returns false if the message is malformed, or was not asked for. */
bool sonde_input_accept(struct sonde_run *run, const struct sonde_input_message *message);

#endif
