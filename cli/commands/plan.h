/* SPDX-License-Identifier: GPL-2.0 */
/* What a command fills its script in with. */
#ifndef SONDE_CLI_COMMANDS_PLAN_H
#define SONDE_CLI_COMMANDS_PLAN_H

#include "cli/run/job.h"
#include "lib/table.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct plan {
	struct arena *arena;
	const struct job *job;
	const struct options *options;
	const char *script; /* its name in examples/commands; the command's own unless that is
			       changed */
	struct table definitions;
	bool prefers_jumps; /* a runtime that patches jumps into the program can do it, and costs
			       less */
	/* For a script with needs of its own, once its back end is known; or NULL. */
	void (*adjust)(struct translate_options *translate);
};

/* Fills in the plan of the options' command. */
int plan_command(struct plan *plan, struct failure *why);

void plan_define(struct plan *plan, const char *name, const char *format, ...) __printf(3, 4);

#endif
