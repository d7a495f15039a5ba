/* SPDX-License-Identifier: GPL-2.0 */
/* The command line. Once it has been parsed it is constant; what follows from it is in a job. */
#ifndef SONDE_CLI_OPTIONS_OPTIONS_H
#define SONDE_CLI_OPTIONS_OPTIONS_H

#include <sys/resource.h>

#include "cli/options/commands.h"
#include "console/live/run.h"
#include "machine/remote/address.h"
#include "translator/build/build.h"
#include "translator/translator.h"

enum pass {
	PASS_PARSE = 1,
	PASS_ELABORATE,
	PASS_TRANSLATE,
	PASS_COMPILE,
	PASS_RUN,
};

/* What only the built-in commands take. A number is 0 unless it was given. */
struct question {
	struct strings events;
	const char *split;
	uint64_t interval_ns, threshold_ns;
	long hz, period;
	bool show_script, all_processes, no_calibration;
	bool wall, off_cpu, each, per_thread;
	bool kernel;
	const char *module;
	bool measure;
	struct strings under;
	long depth;
	bool no_arguments;
};

/* The name that Sonde was started by. */
enum guise {
	AS_SONDE,
	AS_STAP,
	AS_STAPRUN,
};

enum color_choice {
	COLOR_NEVER,
	COLOR_ALWAYS,
	COLOR_AUTO,
};

struct resource_limit {
	const char *option;
	int resource;
	rlim_t value;
};

/* What is there only because SystemTap has it. */
struct habits {
	enum guise guise;
	enum color_choice color;
	enum inventory inventory;    /* to be listed in place of a probe point's matches */
	int verbosity[PASS_RUN + 1]; /* that each pass has beyond -v */
	struct build_extras build;
	struct strings macros; /* each -D that is no limit */
	const char *sysroot;
	struct strings sysenv;
	VEC(struct resource_limit) limits;
	bool downloads;
	long download_seconds; /* or 0 */
	bool is_bulk;
	bool cleans_cache;
};

struct flight_options {
	/* On recorders that are there already. */
	enum {
		FLIGHT_ACTION_NONE,
		FLIGHT_ACTION_ATTACH,
		FLIGHT_ACTION_REMOVE,
		FLIGHT_ACTION_LIST,
	} action;
	const char *name; /* or NULL */
	bool detaches;	  /* -F */
};

struct options {
	const struct command_row *command;
	struct strings given; /* the spellings of all options, without their dashes */
	struct question question;
	struct habits habits;
	const char *script;	   /* a path; with code, its name or NULL */
	const char *code;	   /* -e */
	const char *listing;	   /* -l */
	bool list_variables;	   /* -L */
	struct strings extra_code; /* -E */
	enum pass last_pass;
	const struct backend *backend; /* of --runtime, or NULL for auto */
	const char *release;	       /* -r, or the version of --vm */
	const char *module_name;
	const char *signing_key; /* the value of --sign-module, or NULL */
	const char *cgroup, *container;
	struct flight_options flight;
	struct addresses remotes;
	bool uses_sudo;
	bool sign;
	bool vm;
	bool keep;
	bool bypass_cache;
	bool markdown;
	bool language_server;
	bool is_example; /* with no script, they are to be listed */
	bool help, version;
	struct strings warnings; /* about the options themselves */
	/* Only what the command line says of these. */
	struct translate_options translate;
	struct run_options run;
	/* Set only in the copy that the console of one remote machine has. */
	const struct machine *machine;
};

int options_parse(struct arena *arena, int argc, char **argv, struct options *options,
		  struct failure *why);

bool is_saved_script(const char *path);

static inline bool has_target(const struct options *options)
{
	return options->run.command || options->run.pid;
}

static inline bool has_cgroup(const struct options *options)
{
	return options->cgroup || options->container;
}

/* The warning for a -D that is no limit, and that no embedded C uses. */
const char *describe_idle_macro(struct arena *arena, const char *macro);

/* Prints the name and the question of each script that --example finds. Returns the exit status. */
int list_examples(struct arena *arena);

/* For a command, or for all of Sonde. */
void print_help(const struct command_row *command);
void print_staprun_help(void);

#endif
