/* SPDX-License-Identifier: GPL-2.0 */
/* The words that can follow "sonde" in place of a script, and what each takes. */
#ifndef SONDE_CLI_OPTIONS_COMMANDS_H
#define SONDE_CLI_OPTIONS_COMMANDS_H

#include <stdbool.h>

enum command_kind {
	COMMAND_SCRIPT,	 /* no such word is given */
	COMMAND_BUILTIN, /* runs a script of ours */
	COMMAND_REPORT,
	COMMAND_DIFF,
	COMMAND_DOC,
	COMMAND_DOCTOR,
	COMMAND_HELP,
};

struct command_row {
	const char *name;
	enum command_kind kind;
	const char *operands; /* as the help shows them */
	const char *summary;
	const char *example;
	bool takes_subject;
	/* Those of the commands' own that it takes, each between spaces. */
	const char *options;
	/* Likewise the general ones that its help shows. */
	const char *general;
};

/* Ends in a row without a name. */
extern const struct command_row command_rows[];
extern const struct command_row script_command;

#define each_command(row) for (const struct command_row *row = command_rows; row->name; row++)

const struct command_row *command_find(const char *name);

bool command_samples_stacks(const struct command_row *command);

/* Whether such a list has an option, which is spelled without its dashes. */
bool options_include(const char *list, const char *spelling);

#endif
