/* SPDX-License-Identifier: GPL-2.0 */
/* Runs helper programs, never through a shell. A helper is killed if its parent dies. */
#ifndef SONDE_LIB_SUBPROCESS_H
#define SONDE_LIB_SUBPROCESS_H

#include <sys/types.h>

#include "lib/failure.h"
#include "lib/strbuf.h"

#define SUBPROCESS_MAX_FDS 8
#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin" /* for want of $PATH */

struct command {
	const char *const *argv; /* ends in NULL; argv[0] is looked up in PATH */
	const char *const *env;	 /* "NAME=value" to set, "NAME" to unset; ends in NULL; optional */
	const char *folder;	 /* optional */
	/* fds[i] becomes descriptor i of the child, and -1 stands for /dev/null. */
	int fds[SUBPROCESS_MAX_FDS];
	int n_fds;
	bool own_group;	  /* keeps the terminal's signals from it */
	bool outlives_us; /* it has cleaning up to do after our death */
};

/* Returns the child's id once it has passed exec. */
pid_t subprocess_start(const struct command *command, struct failure *why);

/* Returns the exit status, or 128 plus the signal that ended the child. */
int subprocess_wait(pid_t pid);

/* Appends its stdout and stderr to output, and returns its status. It has input only by fds[0]. */
int subprocess_run(const struct command *command, struct strbuf *output, struct failure *why);

/* Returns the file that running name would execute, or NULL. */
const char *find_program(struct arena *arena, const char *name);

#endif
