// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "cli/options/values.h"

#define HELP_COLUMN 29
#define SUMMARY_COLUMN 50

static const struct option_row {
	const char *heading; /* in a row that is nothing else */
	int option;
	const char *argument, *help;
} option_rows[] = {
#define HEADING(text) { .heading = (text) },
#define SHORT(letter, argument, help) { NULL, letter, argument, help },
#define LONG(name, spelling, has_arg, argument, help) { NULL, OPTION_##name, argument, help },
#include "cli/options/options.def"
};

#define each_option(row)                                 \
	for (const struct option_row *row = option_rows; \
	     row < option_rows + ARRAY_SIZE(option_rows); row++)

static void print_option(struct arena *arena, const struct option_row *row, const char *takers)
{
	bool is_long = row->option > LAST_LETTER;
	int width = printf("  %s%s%s%s", is_long ? "--" : "-", option_spelling(arena, row->option),
			   is_long ? "" : " ", row->argument ?: "");

	printf("%*s%s%s\n", MAX(HELP_COLUMN - width, 2), "", takers, row->help);
}

/* As in "latency, top: ", or nothing if all that run a script of ours take it. */
static const char *takers_of(struct arena *arena, int option)
{
	bool is_for_all = true;
	STRBUF(names);

	each_command(command) {
		if (options_include(command->options, option_spelling(arena, option)))
			strbuf_addf(&names, "%s%s", names.len ? ", " : "", command->name);
		else
			is_for_all &= command->kind != COMMAND_BUILTIN;
	}
	return is_for_all || !names.len ? "" : arena_printf(arena, "%s: ", names.data);
}

static int print_usage(const char *lead, const struct command_row *command)
{
	return printf("%s sonde %s%s%s%s", lead, command->name, command->operands ? " " : "",
		      command->operands ?: "", command->kind == COMMAND_HELP ? "" : " [OPTIONS]");
}

static void print_what(void)
{
	puts("WHAT is a function, a glob or a probe point; for latency and stat, also FILE:LINE-LINE or MARKER..MARKER.");
}

static void print_all(struct arena *arena)
{
	puts("Usage: sonde [OPTIONS] SCRIPT|-|-e CODE [ARGS]    run a script\n"
	     "       sonde [OPTIONS] NAME.ko [NAME=VALUE]...    run a module made with -p4 -m NAME");
	each_command(command)
		printf("%*s%s\n", SUMMARY_COLUMN - print_usage("      ", command), "",
		       command->summary);
	print_what();
	puts("After a command that measures, `-- PROGRAM ARGUMENT...` is like -c, without a shell.");
	each_option(row) {
		if (row->heading)
			printf("\n%s:\n", row->heading);
		else
			print_option(arena, row, takers_of(arena, row->option));
	}
	puts("\nLimits, with their defaults:");
	for (const struct limit_row *row = limit_rows; row < limit_rows + SONDE_N_LIMITS; row++)
		printf("  %s=%lld\n      %s\n", row->name, (long long)row->initial, row->meaning);
	puts("\nThe exit status is 0 for a clean run, 1 for an error in the script or the run, and 2\n"
	     "for wrong usage.");
}

static void print_options(struct arena *arena, const char *list)
{
	if (*list)
		putchar('\n');
	each_option(row)
		if (!row->heading && options_include(list, option_spelling(arena, row->option)))
			print_option(arena, row, "");
}

static void print_command(struct arena *arena, const struct command_row *command)
{
	print_usage("Usage:", command);
	puts(command->kind == COMMAND_BUILTIN ? " [-- PROGRAM ARGUMENT...]" : "");
	printf("       %s\n", command->summary);
	if (command->takes_subject)
		print_what();
	print_options(arena, command->options);
	print_options(arena, command->general);
	printf("\nExample: sonde %s %s\n", command->name, command->example);
	if (command->kind == COMMAND_BUILTIN)
		puts("`sonde --help` has the other options of a run.");
}

void print_help(const struct command_row *command)
{
	struct arena arena __cleanup(arena_deinit) = {};

	if (command->name)
		print_command(&arena, command);
	else
		print_all(&arena);
}
