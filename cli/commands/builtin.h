/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The built-in commands. Each runs a script from examples/commands with some of its definitions
 * replaced, and has a listener that makes a report of what the script prints.
 */
#ifndef SONDE_CLI_BUILTIN_H
#define SONDE_CLI_BUILTIN_H

#include "cli/options.h"
#include "lib/table.h"
#include "runtime/console/listener.h"

struct plan {
	struct arena *arena;
	struct options *options;
	const char *script; /* its name in that folder; the command's own unless that is changed */
	struct table definitions;
	bool prefers_user; /* the user runtime can do it, and costs less */
};

struct builtin {
	const char *name;
	const char *summary;
	bool takes_subject;
	bool has_graph;	     /* and so all formats */
	const char *options; /* those of the commands' own that it takes, each between spaces */
	int (*plan)(struct plan *plan, struct failure *why);
	struct listener listener;
};

/* Ends in NULL. */
extern const struct builtin *const builtins[];

extern const struct builtin latency_command;
extern const struct builtin calls_command;
extern const struct builtin profile_command;
extern const struct builtin top_command;
extern const struct builtin stat_command;
extern const struct builtin mem_command;

const struct builtin *builtin_find(const char *name);
/* Returns the exit status. */
int builtin_run(struct arena *arena, struct options *options);

void plan_define(struct plan *plan, const char *name, const char *format, ...) __printf(3, 4);
/* Defines "interval" as a timer, if there is to be one. */
void plan_interval(struct plan *plan, uint64_t ns);
/* A point that samples an event in the target, as often as the options say or else as rate does. */
const char *plan_sampler(const struct plan *plan, const char *event, const char *rate);

static inline bool has_target(const struct options *options)
{
	return options->run.command || options->run.pid;
}

/* How a site's object is shown. */
static inline const char *object_or_kernel(const char *object)
{
	return *object ? object : "kernel";
}

/* Says that there is nothing to report, and why that may be. */
void warn_of_no_calls(const struct options *options);
void warn_of_no_samples(const struct options *options);
/* Whether this user's samples leave out the kernel. */
bool samples_only_user_mode(const struct options *options);

/* How many of a table's rows are shown, and the line that says so if that is not all. */
uint32_t rows_shown(const struct options *options, uint32_t count);
void note_rows_left(uint32_t left, struct strbuf *out);

#endif
