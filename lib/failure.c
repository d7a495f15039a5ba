// SPDX-License-Identifier: GPL-2.0
#include "lib/failure.h"

#include <errno.h>
#include <stdio.h>

#include "lib/color.h"

#define FIELD_SIZE sizeof(((struct failure *)NULL)->cause)

/* Goes through a copy, so that the arguments may quote the field itself. Keeps errno. */
static __printf(2, 0) void set_field(char *field, const char *format, va_list args)
{
	int saved = errno;
	char *text = xvasprintf(format, args);

	if ((size_t)snprintf(field, FIELD_SIZE, "%s", text) >= FIELD_SIZE)
		memcpy(field + FIELD_SIZE - sizeof("..."), "...", sizeof("..."));
	free(text);
	errno = saved;
}

void failure_set(struct failure *why, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_field(why->cause, format, args);
	va_end(args);
	why->remedy[0] = '\0';
}

void failure_set_errno(struct failure *why, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_field(why->cause, format, args);
	va_end(args);
	failure_set(why, "%s: %s", why->cause, strerror(errno));
}

void failure_set_remedy(struct failure *why, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_field(why->remedy, format, args);
	va_end(args);
}

void failure_set_place(struct failure *why, const char *place)
{
	const struct failure inner = *why;

	failure_set(why, "%s: %s", place, inner.cause);
	failure_set_remedy(why, "%s", inner.remedy);
}

void failure_report(const struct failure *why)
{
	fprintf(stderr, "%s%s\n", colored("sonde: error: "), why->cause);
	if (why->remedy[0])
		fprintf(stderr, "  help: %s\n", why->remedy);
}
