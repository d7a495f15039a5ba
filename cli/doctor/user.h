/* SPDX-License-Identifier: GPL-2.0 */
/* Tries out what the user runtime needs, on processes of our own. All return 0 or -1. */
#ifndef SONDE_CLI_DOCTOR_USER_H
#define SONDE_CLI_DOCTOR_USER_H

#include "lib/failure.h"

int try_shared_memory(struct failure *why);
/* As for -c, whose process agrees to be traced. */
int try_tracing(struct failure *why);
/* As for -x, whose process does not. */
int try_attaching(struct failure *why);

#endif
