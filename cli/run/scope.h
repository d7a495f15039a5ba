/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_RUN_SCOPE_H
#define SONDE_CLI_RUN_SCOPE_H

#include "cli/run/job.h"

/* Finds the cgroup of --cgroup or --container, and the programs that run in it. */
int job_confine(struct job *job, struct failure *why);

#endif
