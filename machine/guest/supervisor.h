/* SPDX-License-Identifier: GPL-2.0 */
/* Boots a guest, joins proxies to it, and tells them if its kernel goes wrong. */
#ifndef SONDE_MACHINE_GUEST_SUPERVISOR_H
#define SONDE_MACHINE_GUEST_SUPERVISOR_H

#include "machine/guest/boot.h"

/* Runs a guest for the one client at the other end of a socket, until either of them ends. */
int supervise_one(const struct boot *boot, int client, struct failure *why);

/*
 * Runs a guest for all who connect, and a new one each time that it dies. Copies the kernel's log
 * to stderr. Returns only if a guest does not boot.
 */
int supervise_many(const struct boot *boot, int listener, struct failure *why);

#endif
