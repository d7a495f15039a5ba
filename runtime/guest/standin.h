/* SPDX-License-Identifier: GPL-2.0 */
/* The process on the host that behaves like a command in a guest. */
#ifndef SONDE_GUEST_STANDIN_H
#define SONDE_GUEST_STANDIN_H

#include <signal.h>

#include "runtime/guest/guest.h"

/* The signals that are passed on. They must be blocked before stand_in() is called. */
sigset_t stand_in_signals(void);

/*
 * Runs the command through a supervisor's socket, and returns its status. Closes what it is
 * given.
 */
int stand_in(int supervisor, const char *const *argv, const int fds[GUEST_FDS]);

#endif
