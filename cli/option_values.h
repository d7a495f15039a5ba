/* SPDX-License-Identifier: GPL-2.0 */
/* The values of options. Each function names the option if it fails. */
#ifndef SONDE_CLI_OPTION_VALUES_H
#define SONDE_CLI_OPTION_VALUES_H

#include <limits.h>

#include "cli/options.h"

enum {
	LAST_LETTER = UCHAR_MAX,
#define HEADING(text)
#define SHORT(letter, argument, help)
#define LONG(name, ...) OPTION_##name,
#include "cli/options.def"
#undef LONG
#undef SHORT
};

/* Returns the number, which is positive, or -1. */
long parse_count(const char *option, const char *text, long most, struct failure *why);
/* Returns the word's position among the choices, which end in NULL, or -1. */
int parse_choice(const char *option, const char *word, const char *const *choices,
		 struct failure *why);
int parse_seconds(const char *option, const char *text, uint64_t *ns, struct failure *why);
/* A number with one of the units ns, us, ms and s. */
int parse_time(const char *option, const char *text, uint64_t *ns, struct failure *why);

/* commands/question.c: takes an option if it is one of the commands' own, and checks them all. */
int question_take(struct arena *arena, struct question *question, int option, const char *value,
		  struct failure *why);
int question_check(const struct options *options, struct failure *why);

#endif
