/* SPDX-License-Identifier: GPL-2.0 */
/* The command line. */
#ifndef SONDE_CLI_OPTIONS_H
#define SONDE_CLI_OPTIONS_H

#include "runtime/console/console.h"
#include "runtime/console/report/tally.h"
#include "translator/translator.h"

#define EXIT_USAGE 2

enum pass {
	PASS_PARSE = 1,
	PASS_ELABORATE,
	PASS_TRANSLATE,
	PASS_COMPILE,
	PASS_RUN,
};

enum runtime_choice {
	RUNTIME_AUTO,
	RUNTIME_KERNEL,
	RUNTIME_USER,
};

enum subcommand {
	COMMAND_RUN,
	COMMAND_DOC,
	COMMAND_DOCTOR,
	COMMAND_BUILTIN,
};

/* What only the built-in commands take. A number is 0 unless it was given. */
struct question {
	struct strings given; /* the spellings of those options */
	struct strings events;
	uint64_t interval_ns, threshold_ns;
	long hz, period, rows;
	enum grouping grouping;
	bool show_script, all_processes, no_calibration;
	bool call_graph, annotate, off_cpu;
	bool each, per_thread;
	bool measure;
};

struct options {
	enum subcommand command;
	const struct builtin *builtin; /* or NULL */
	struct question question;
	const char *script;	   /* a path; with code, its name or NULL */
	const char *code;	   /* -e */
	const char *listing;	   /* -l */
	bool list_variables;	   /* -L */
	struct strings extra_code; /* -E */
	enum pass last_pass;
	enum runtime_choice runtime;
	const char *release; /* -r, or the version of --vm */
	const char *module_name;
	const char *signing_key; /* the value of --sign-module, or NULL */
	bool sign;
	bool vm;
	bool keep;
	bool bypass_cache;
	bool markdown;
	bool help, version;
	struct strings warnings; /* about the options themselves */
	struct translate_options translate;
	struct run_options run;
};

int options_parse(struct arena *arena, int argc, char **argv, struct options *options,
		  struct failure *why);

void print_help(void);

/* What --format takes, by enum output_format. */
extern const char *const format_names[];

#endif
