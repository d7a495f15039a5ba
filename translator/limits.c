// SPDX-License-Identifier: GPL-2.0
#include "translator/limits.h"

#include <errno.h>

#include "lib/suggest.h"

const struct limit_row limit_rows[SONDE_N_LIMITS] = {
#define LIMIT(name, ...) { #name, __VA_ARGS__ },
#include "runtime/abi/limits.def"
#undef LIMIT
};

/* Allows the suffixes of a C constant, since -D makes a C macro in SystemTap. */
static bool parse_value(const char *text, int64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoll(text, &end, 0);
	return !errno && end != text && !end[strspn(end, "uUlL")];
}

int limits_define(struct arena *arena, struct limits *limits, const char *definition,
		  struct failure *why)
{
	size_t len = strcspn(definition, "=");
	const char *text = definition[len] ? definition + len + 1 : "1";
	struct suggestions near = { .wanted = arena_strndup(arena, definition, len) };

	for (int i = 0; i < SONDE_N_LIMITS; i++) {
		const struct limit_row *row = &limit_rows[i];
		int64_t value;

		suggest(&near, row->name);
		if (!streq(row->name, near.wanted))
			continue;
		if (!parse_value(text, &value) || value < row->least || value > row->most) {
			failure_set(why, "%s cannot be '%s'", row->name, text);
			return remedy(why, "give a number from %lld to %lld", (long long)row->least,
				      (long long)row->most);
		}
		limits->given[i] = true;
		limits->values[i] = value;
		return 0;
	}
	failure_set(why, "-D %s is not a limit", near.wanted);
	failure_set_remedy(why, "%s", suggestions_text(&near, arena) ?: "--help lists the limits");
	return 1;
}

int64_t limits_get(const struct limits *limits, enum sonde_limit limit)
{
	if (limits->given[limit])
		return limits->values[limit];
	if (limit == SONDE_MAXACTION_INTERRUPTIBLE && limits->given[SONDE_MAXACTION]) {
		int64_t actions = limits->values[SONDE_MAXACTION];

		/* Raising one limit must not lower the other. */
		if (actions < limit_rows[SONDE_MAXACTION].initial)
			return 10 * actions;
		return MAX(10 * actions, limit_rows[limit].initial);
	}
	return limit_rows[limit].initial;
}
