// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "cli/commands/builtin.h"

#define SUMMARY_COLUMN 50

static void print_option(const char *dashes, const char *name, const char *argument,
			 const char *help)
{
	int width = printf("  %s%s%s", dashes, name, argument);

	printf("%*s%s\n", MAX(29 - width, 2), "", help);
}

static void print_short(char letter, const char *argument, const char *help)
{
	print_option("-", (char[]){ letter, ' ', '\0' }, argument ?: "", help);
}

void print_help(void)
{
	puts("Usage: sonde [OPTIONS] SCRIPT|-|-e CODE [ARGS]   run a script\n"
	     "       sonde [OPTIONS] NAME.ko [NAME=VALUE]...    run a module made with -p4 -m NAME\n"
	     "       sonde doc [-I FOLDER] [NAME]...            describe tapsets, functions and aliases\n"
	     "       sonde doctor [--measure]                   show what works on this machine");
	for (const struct builtin *const *builtin = builtins; *builtin; builtin++) {
		int width = printf("       sonde %s %s[OPTIONS]", (*builtin)->name,
				   (*builtin)->takes_subject ? "WHAT " : "");

		printf("%*s%s\n", SUMMARY_COLUMN - width, "", (*builtin)->summary);
	}
	puts("WHAT is a function, a glob or a probe point; for stat, also FILE:LINE-FILE:LINE.");

#define HEADING(text) printf("\n%s:\n", text);
#define SHORT(letter, argument, help) print_short(letter, argument, help);
#define LONG(name, spelling, has_arg, argument, help) print_option("--", spelling, argument, help);
#include "cli/options.def"

	puts("\nLimits, with their defaults:");
	for (const struct limit_row *row = limit_rows; row < limit_rows + SONDE_N_LIMITS; row++)
		printf("  %s=%lld\n      %s\n", row->name, (long long)row->initial, row->meaning);
	puts("\nThe exit status is 0 for a clean run, 1 for an error in the script or the run, and 2\n"
	     "for wrong usage.");
}
