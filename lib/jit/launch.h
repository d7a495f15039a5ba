/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Starts a command so that each node and each JVM in it describes its code, finds those processes,
 * and removes the files that they would not have written by themselves.
 */
#ifndef SONDE_LIB_JIT_LAUNCH_H
#define SONDE_LIB_JIT_LAUNCH_H

#include <sys/types.h>

#include "lib/util.h"

enum jit_kind {
	JIT_NODE = 1 << 0,
	JIT_JVM = 1 << 1,
};

#define NODE_FLAGS "--perf-basic-prof --interpreted-frames-native-stack"
#define JVM_TOLERANCE "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions"
#define JVM_FLAGS "-XX:+PreserveFramePointer -XX:+StartAttachListener -XX:+DumpPerfMapAtExit"

/* Of a program of the probed machine; or 0. */
unsigned int jit_kind_of(const char *program);

/* All zeroes is one that does nothing. */
struct jit_launch {
	unsigned int kinds;
	char *folder; /* goes first in PATH, with a stand-in for node; or NULL */
	struct relative *family;
	pid_t last_pid; /* that the machine had given out */
	uint64_t next_look_ns;
};

void jit_launch_init(struct jit_launch *launch, unsigned int kinds);
/* Removes the files, so they must have been read by now. */
void jit_launch_deinit(struct jit_launch *launch);

/* For the child. Sets its environment, and returns the words to execute the program with. */
char **jit_launch_apply(const struct jit_launch *launch, const char *program, char **argv);
/* For the parent, before the child has started any others. */
void jit_launch_follow(struct jit_launch *launch, pid_t child);

/* Looks for new processes, if that is due. Neither node nor a JVM can end between two looks. */
#define JIT_LOOK_MS 10
void jit_launch_look(struct jit_launch *launch, void (*found)(void *context, pid_t pid),
		     void *context);

#endif
