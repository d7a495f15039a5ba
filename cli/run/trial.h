/* SPDX-License-Identifier: GPL-2.0 */
/* Runs Sonde itself, mostly on sonde-workload, whose answers are known. */
#ifndef SONDE_CLI_RUN_TRIAL_H
#define SONDE_CLI_RUN_TRIAL_H

#include "cli/options/options.h"

struct trial {
	const char *command;
	const char *subject; /* or NULL */
	const char *work;    /* the workload's arguments */
};

/* Uses the runtime and the guest of the options, and records to a path. Appends all that is
 * printed. */
int trial_run(struct arena *arena, const struct options *options, const struct trial *trial,
	      const char *recording, struct strbuf *output, struct failure *why);

/* One figure of what a recording's report finds under a name, or under any if that is NULL; or -1.
 */
int64_t trial_figure(const char *recording, const char *name, const char *figure);

/* One that the workload has printed; or -1. */
int64_t workload_figure(const struct strbuf *output, const char *name);

/* Runs Sonde with these words, which end in NULL, and with the options' runtime and key. */
int trial_run_sonde(struct arena *arena, const struct options *options, const char *const *words,
		    struct strbuf *output, struct failure *why);

/* What -c takes to have the workload do that work. */
const char *trial_command(struct arena *arena, const char *work);

#endif
