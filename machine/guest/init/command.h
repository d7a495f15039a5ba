/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_MACHINE_GUEST_INIT_COMMAND_H
#define SONDE_MACHINE_GUEST_INIT_COMMAND_H

#include "machine/guest/guest.h"

/*
 * Starts the command that the data of a FRAME_START describes, as the leader of a new session, and
 * gives our ends of its streams. Returns its id, or -1 with errno set.
 */
pid_t command_start(const char *request, size_t size, int fds[GUEST_FDS]);

#endif
