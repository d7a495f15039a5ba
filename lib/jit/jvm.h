/* SPDX-License-Identifier: GPL-2.0 */
/* Asks a HotSpot JVM to write its map, through the socket that jcmd uses. Nothing here waits. */
#ifndef SONDE_LIB_JIT_JVM_H
#define SONDE_LIB_JIT_JVM_H

#include "lib/jit/writer.h"

struct jvm {
	int socket;	      /* on which an answer is due, or -1 */
	uint64_t deadline_ns; /* or 0 between requests */
	bool was_woken, has_trigger;
	bool knows_flags, lacks_frame_pointers;
	struct strbuf answer;
};

#define NEW_JVM ((struct jvm){ .socket = -1 })

/* Starts a request, or goes on with it. Returns 1 once the map is written, 0 until then, or -1. */
int jvm_ask_for_map(struct jvm *jvm, const struct writer *writer, int pidfd, struct failure *why);
/* Gives up any request. */
void jvm_hang_up(struct jvm *jvm, const struct writer *writer);

#endif
