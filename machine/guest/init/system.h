/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a bare kernel into a likeness of the host. A failure here ends the guest. */
#ifndef SONDE_MACHINE_GUEST_INIT_SYSTEM_H
#define SONDE_MACHINE_GUEST_INIT_SYSTEM_H

#include "machine/guest/protocol.h"

/* Says what failed, with errno, on the console, and stops the machine. */
void die(const char *format, ...) __printf(1, 2) __noreturn;

/* Loads the drivers, and moves into the host's files. Returns the port to the supervisor. */
int system_start(void);

void system_set_up(const struct setup *setup);

/* Forgets what is known of the host's files, except for those that are in use. */
void system_refresh(void);

#endif
