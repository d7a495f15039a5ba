/* SPDX-License-Identifier: GPL-2.0 */
/* A machine that is reached through ssh or kubectl. */
#ifndef SONDE_MACHINE_REMOTE_REMOTE_H
#define SONDE_MACHINE_REMOTE_REMOTE_H

#include "machine/machine.h"
#include "machine/remote/address.h"
#include "machine/remote/payload.h"

/* From here on, that is the machine whose files lib/probed.h reads. */
int remote_connect(struct arena *arena, const struct address *address,
		   const struct payload *payload, bool uses_sudo, struct machine *machine,
		   struct failure *why);
void remote_disconnect(void);

/* Starts the words that run a program, or what a variable has in its place, through a shell. */
void remote_add_program(struct arena *arena, struct strings *argv, const char *program,
			const char *variable);

#endif
