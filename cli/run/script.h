/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_RUN_SCRIPT_H
#define SONDE_CLI_RUN_SCRIPT_H

#include "cli/run/job.h"

/* Returned in place of a status when a runtime has failed before the script could start. */
#define GAVE_WAY (-2)

/*
 * Takes the job's script through the passes, on the back end that has been chosen. Returns the exit
 * status; or GAVE_WAY, after which another can be chosen.
 */
int job_attempt(struct job *job);

/* These two do all that, for a script and for a module that was built earlier. */
int run_script(struct arena *arena, const struct options *options);
int run_module(struct arena *arena, const struct options *options);

/* Pass 1, for a script whose text is in the job. */
int parse_script(struct arena *arena, const struct job *job, struct program *program);

#endif
