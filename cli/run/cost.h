/* SPDX-License-Identifier: GPL-2.0 */
/* What the probes of `sonde latency` cost on the machine of a job. */
#ifndef SONDE_CLI_RUN_COST_H
#define SONDE_CLI_RUN_COST_H

#include "cli/run/job.h"

/* Measures that, or has it from the cache. The context is the job. */
find_cost_fn probe_cost_find;

#endif
