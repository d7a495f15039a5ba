// SPDX-License-Identifier: GPL-2.0
#include "cli/options/values.h"

#define MAX_SECONDS 1e9

long parse_count(const char *option, const char *text, long most, struct failure *why)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (end == text || *end || number < 1 || number > most)
		return fail(why, "%s takes a number from 1 to %ld, not '%s'", option, most, text);
	return number;
}

int parse_choice(const char *option, const char *word, const char *const *choices,
		 struct failure *why)
{
	STRBUF(list);

	for (int i = 0; choices[i]; i++) {
		if (streq(word, choices[i]))
			return i;
		strbuf_adds(&list, !i ? "" : choices[i + 1] ? ", " : " or ");
		strbuf_adds(&list, choices[i]);
	}
	return fail(why, "%s is %s, not '%s'", option, list.data, word);
}

int parse_seconds(const char *option, const char *text, uint64_t *ns, struct failure *why)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds > 0 && seconds <= MAX_SECONDS))
		return fail(why, "%s takes a positive number of seconds, not '%s'", option, text);
	*ns = MAX((uint64_t)(seconds * 1e9), 1);
	return 0;
}

int parse_time(const char *option, const char *text, uint64_t *ns, struct failure *why)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	char *unit;
	double value = strtod(text, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (streq(unit, units[i]) && value >= 1 && value <= MAX_SECONDS * 1e9) {
			*ns = (uint64_t)value;
			return 0;
		}
		value *= 1000;
	}
	return fail(why, "%s takes a time with its unit, such as 500us or 2.5ms, not '%s'", option,
		    text);
}

void add_shell_word(struct strbuf *command, const char *word)
{
	strbuf_addc(command, '\'');
	for (; *word; word++)
		strbuf_adds(command, *word == '\'' ? "'\\''" : (char[]){ *word, '\0' });
	strbuf_addc(command, '\'');
}
