/* SPDX-License-Identifier: GPL-2.0 */
/* The process behind target(): the command of -c, or the process of -x. */
#ifndef SONDE_AGENT_TARGET_H
#define SONDE_AGENT_TARGET_H

#include <sys/types.h>

#include "lib/failure.h"
#include "lib/jit/launch.h"
#include "runtime/abi/control.h"

struct target {
	pid_t pid;
	int pidfd; /* readable once it has ended; -1 if there is nothing to watch */
	int leash; /* to a command, until its exec; -1 for the process of -x */
	bool released;
	struct jit_launch jit;
	unsigned int n_others;
	int others[SONDE_MAX_TARGETS]; /* the pidfds of further -x, which are awaited in turn */
};

#define NO_TARGET ((struct target){ .pidfd = -1, .leash = -1 })

/* The process must exist, and a script's run outlasts it: its children may be of interest. */
int target_attach(struct target *target, pid_t pid, bool ends_run, struct failure *why);

int target_attach_other(struct target *target, pid_t pid, struct failure *why);
/* Once pidfd is readable. Returns false if no other process is left to wait for. */
bool target_await_next(struct target *target);

/* Forks the command, and holds it just short of its exec. */
int target_fork(struct target *target, const char *command, struct failure *why);
void target_release(struct target *target);

/*
 * For a command that has ended. Returns its status as wait() gives it, or -1 if it could not be run
 * after all.
 */
int target_reap(struct target *target, struct failure *why);

/* Ends a command that is still there. The process of -x is left alone. */
void target_deinit(struct target *target);

#endif
