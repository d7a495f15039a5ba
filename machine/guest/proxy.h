/* SPDX-License-Identifier: GPL-2.0 */
/* The process on the host that behaves like a command in a guest. */
#ifndef SONDE_MACHINE_GUEST_PROXY_H
#define SONDE_MACHINE_GUEST_PROXY_H

#include <signal.h>

#include "machine/guest/guest.h"

/* The signals that are passed on. They must be blocked before proxy_command() is called. */
sigset_t proxy_signals(void);

/*
 * Runs the command through a supervisor's socket, and returns its status. Closes what it is
 * given.
 */
int proxy_command(int supervisor, const char *const *argv, const int fds[GUEST_FDS]);

#endif
