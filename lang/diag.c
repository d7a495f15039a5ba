// SPDX-License-Identifier: GPL-2.0
#include "lang/diag.h"

#include "lib/color.h"
#include "lib/utf8.h"

/* Only a message that quotes an absurdly long name is cut. */
#define MAX_MESSAGE_BYTES 4096

/* Messages quote the script, which must not get to control the terminal. */
static void add_message(struct strbuf *out, const char *message)
{
	const char *at = message;

	while (*at && at - message < MAX_MESSAGE_BYTES) {
		if (*at == '\n' || *at == '\t')
			strbuf_addc(out, *at++);
		else
			utf8_show(out, &at);
	}
	strbuf_adds(out, *at ? "...\n" : "\n");
}

static void show(struct diag *diag, struct loc loc, const char *severity, const char *message)
{
	uint32_t line, column;
	STRBUF(out);

	if (diag->listener) {
		diag->listener(diag->context, loc, severity, message);
		return;
	}
	if (diag->hide_places)
		loc = (struct loc){};
	if (loc.source) {
		loc_position(diag->arena, loc, &line, &column);
		strbuf_addf(&out, "%s:%u:%u: %s: ", loc.source->name, line, column, severity);
	} else {
		strbuf_addf(&out, "sonde: %s: ", severity);
	}
	add_message(&out, message);
	loc_excerpt(diag->arena, loc, &out);
	fputs(out.data, diag->out);
}

static bool is_new(struct diag *diag, struct loc loc, const char *message)
{
	autofree char *key = xasprintf("%p %u %s", (void *)loc.source,
				       diag->hide_places ? 0 : loc.offset, message);

	if (table_get(&diag->seen, key))
		return false;
	table_set(diag->arena, &diag->seen, arena_strdup(diag->arena, key), diag);
	return true;
}

static __printf(4, 0) void report(struct diag *diag, struct loc loc, bool is_error,
				  const char *format, va_list args)
{
	unsigned int *count = is_error ? &diag->errors : &diag->warnings;
	const char *severity = is_error ? "error" : "warning";
	autofree char *message = NULL;

	diag->dropping = true;
	if (*count > MAX_DIAGNOSTICS) {
		/* Passes tell that they failed by the count having grown. */
		++*count;
		return;
	}
	message = xvasprintf(format, args);
	if (!is_new(diag, loc, message))
		return;
	if (++*count > MAX_DIAGNOSTICS) {
		fprintf(diag->out, "sonde: more than %d %ss; the rest are not shown\n",
			MAX_DIAGNOSTICS, severity);
		return;
	}
	diag->dropping = false;
	show(diag, loc, colored(severity), message);
}

void diag_error(struct diag *diag, struct loc loc, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(diag, loc, true, format, args);
	va_end(args);
}

void diag_warning(struct diag *diag, struct loc loc, const char *format, ...)
{
	va_list args;

	if (diag->hide_warnings && !diag->warnings_fail) {
		diag->dropping = true;
		return;
	}
	va_start(args, format);
	report(diag, loc, diag->warnings_fail, format, args);
	va_end(args);
}

void diag_help(struct diag *diag, const char *format, ...)
{
	autofree char *message = NULL;
	va_list args;
	STRBUF(out);

	if (diag->dropping)
		return;
	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	if (diag->listener) {
		diag->listener(diag->context, (struct loc){}, "help", message);
		return;
	}
	add_message(&out, message);
	fprintf(diag->out, "  help: %s", out.data);
}

void diag_note(struct diag *diag, struct loc loc, const char *format, ...)
{
	autofree char *message = NULL;
	va_list args;

	if (diag->dropping)
		return;
	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	show(diag, loc, "note", message);
}

void diag_failure(struct diag *diag, struct loc loc, const struct failure *why)
{
	diag_error(diag, loc, "%s", why->cause);
	if (why->remedy[0])
		diag_help(diag, "%s", why->remedy);
}
