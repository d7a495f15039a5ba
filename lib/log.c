// SPDX-License-Identifier: GPL-2.0
#include "lib/log.h"

#include <stdio.h>

#include "lib/color.h"

int log_verbosity;
bool log_hide_warnings;

static __printf(2, 0) void say(const char *prefix, const char *format, va_list args)
{
	char *text = xvasprintf(format, args);

	fprintf(stderr, "%s%s\n", prefix, text);
	free(text);
}

void log_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!log_hide_warnings)
		say(colored("sonde: warning: "), format, args);
	va_end(args);
}

void log_progress(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("sonde: ", format, args);
	va_end(args);
}

void log_verbose(int level, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (log_verbosity >= level)
		say("", format, args);
	va_end(args);
}
