// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>

#include "debuginfo/code/place.h"

#define MAX_LINE (INT_MAX / 2)

static bool parse_line(const char **text, unsigned int *line)
{
	unsigned long number;
	char *end;

	if (!isdigit((uint8_t) * *text))
		return false;
	number = strtoul(*text, &end, 10);
	*text = end;
	*line = number;
	return number <= MAX_LINE;
}

static bool parse_lines(struct arena *arena, const char *text, struct place_pattern *pattern)
{
	if (streq(text, "*")) {
		vec_push(arena, &pattern->lines, { 0, MAX_LINE });
		return true;
	}
	do {
		struct line_range range;

		if (!parse_line(&text, &range.first))
			return false;
		range.last = range.first;
		if (*text == '-') {
			text++;
			if (!parse_line(&text, &range.last) || range.last < range.first)
				return false;
		}
		vec_push(arena, &pattern->lines, range);
	} while (*text++ == ',');
	return !text[-1];
}

/* A plus that is not followed by a number belongs to the file's name, as in "c++". */
static char *find_lines(char *file)
{
	char *name = basename(file), *plus = strrchr(name, '+');

	if (strchr(name, ':'))
		return strrchr(name, ':');
	return plus && plus[1] && !plus[1 + strspn(plus + 1, "0123456789,-")] ? plus : NULL;
}

int place_pattern_parse(struct arena *arena, const char *text, struct place_pattern *pattern,
			struct failure *why)
{
	char *function = arena_strdup(arena, text), *file = strchr(function, '@'), *lines = NULL;

	*pattern = (struct place_pattern){ .function = function };
	if (file) {
		*file++ = '\0';
		pattern->file = file += *file == '@';
		lines = find_lines(file);
	}
	if (lines) {
		pattern->relative = *lines == '+';
		*lines++ = '\0';
		if (!parse_lines(arena, lines, pattern)) {
			failure_set(why, "'%s' in '%s' is not a list of lines", lines, text);
			return remedy(why, "write lines as in :10, :10-20, :10,20-30, :* or +2");
		}
	}
	if (!*function || (file && !*file)) {
		failure_set(why, "'%s' names no %s", text, *function ? "file" : "function");
		return remedy(
			why, "write FUNCTION, FUNCTION@FILE or FUNCTION@FILE:LINE, with * for any");
	}
	return 0;
}
