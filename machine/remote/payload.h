/* SPDX-License-Identifier: GPL-2.0 */
/* The programs that are sent to each remote machine. */
#ifndef SONDE_MACHINE_REMOTE_PAYLOAD_H
#define SONDE_MACHINE_REMOTE_PAYLOAD_H

#include "lib/arena.h"
#include "lib/failure.h"

/* Paths in the cache. */
struct payload {
	const char *far_end; /* sonde-remote */
	const char *agent;   /* as FRAME_START takes it */
};

int payload_pack(struct arena *arena, struct payload *payload, struct failure *why);

#endif
