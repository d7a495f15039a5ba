/* SPDX-License-Identifier: GPL-2.0 */
/* Runs one of our commands on sonde-workload, whose answers are known. */
#ifndef SONDE_CLI_TRIAL_H
#define SONDE_CLI_TRIAL_H

#include "cli/options.h"
#include "lib/strbuf.h"

struct trial {
	const char *command;
	const char *subject; /* or NULL */
	const char *work;    /* the workload's arguments */
};

/* Uses the runtime and the guest of the options. Appends the JSON, and all else that is printed. */
int trial_run(struct arena *arena, const struct options *options, const struct trial *trial,
	      struct strbuf *output, struct failure *why);

/* The number of a key, in the first line that has a string value; or -1. */
int64_t trial_number(const struct strbuf *output, const char *value, const char *key);

/* Runs Sonde itself with these words, which end in NULL, and with the options' runtime and key. */
int trial_run_sonde(struct arena *arena, const struct options *options, const char *const *words,
		    struct strbuf *output, struct failure *why);

/* What -c takes to have the workload do that work. */
const char *trial_command(struct arena *arena, const char *work);

#endif
