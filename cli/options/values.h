/* SPDX-License-Identifier: GPL-2.0 */
/* The values of options. Each function names the option if it fails. */
#ifndef SONDE_CLI_OPTIONS_VALUES_H
#define SONDE_CLI_OPTIONS_VALUES_H

#include <limits.h>

#include "cli/options/options.h"

enum {
	LAST_LETTER = UCHAR_MAX,
#define HEADING(text)
#define SHORT(letter, argument, help)
#define LONG(name, ...) OPTION_##name,
#include "cli/options/options.def"
#undef LONG
#undef SHORT
#undef HEADING
};

#define MAX_RING_MIB 1024

/* Returns the number, which is positive, or -1. */
long parse_count(const char *option, const char *text, long most, struct failure *why);
/* Returns the word's position among the choices, which end in NULL, or -1. */
int parse_choice(const char *option, const char *word, const char *const *choices,
		 struct failure *why);
int parse_seconds(const char *option, const char *text, uint64_t *ns, struct failure *why);
/* A number with one of the units ns, us, ms and s. */
int parse_time(const char *option, const char *text, uint64_t *ns, struct failure *why);

/* question.c: takes an option if it is one of the commands' own, and checks them all. */
int question_take(struct arena *arena, struct options *options, int option, const char *value,
		  struct failure *why);
int question_check(const struct options *options, struct failure *why);

/* habits.c: the same for the options that are there for SystemTap's users. */
int habits_take(struct arena *arena, struct options *options, int option, const char *value,
		struct failure *why);
int habits_finish(struct arena *arena, struct options *options, struct failure *why);

/* refusals.c: fails, with what to use instead, if this is one of SystemTap's that Sonde lacks. */
int refuse_lacking(const char *option, struct failure *why);

/* stap.c and staprun.c: each appends what Sonde would be given for these words, but for argv[0]. */
int stap_words(struct arena *arena, char **argv, struct strings *words, struct failure *why);
int staprun_words(struct arena *arena, int argc, char **argv, struct options *options,
		  struct strings *words, struct failure *why);
/* Takes from the environment what the options have left open. */
void stap_finish(struct options *options);

/* examples.c: turns the script's name into the path of that example. */
int example_find(struct arena *arena, struct options *options, struct failure *why);

/* operands.c: sorts out the words that are no options, from before "--" and from after it. */
int operands_take(struct arena *arena, struct options *options, const struct strings *before,
		  const struct strings *after, struct failure *why);
/* fleet.c: the options of containers, remote machines and --serve. */
int fleet_options_check(struct arena *arena, const struct options *options, struct failure *why);

/* flight.c: takes an option if it is one of a flight recorder's, and checks them all. */
int flight_options_take(struct flight_options *flight, int option, const char *value,
			struct failure *why);
int flight_options_check(struct arena *arena, const struct options *options, struct failure *why);

int operands_check(const struct options *options, struct failure *why);

/* Appends a word in quotes, for the command of -c. */
void add_shell_word(struct strbuf *command, const char *word);

/* Without its dashes. */
const char *option_spelling(struct arena *arena, int option);

static inline bool option_is_of_commands(int option)
{
	return option >= OPTION_SHOW_SCRIPT && option <= OPTION_MEASURE;
}

#endif
