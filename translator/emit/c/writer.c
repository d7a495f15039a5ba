// SPDX-License-Identifier: GPL-2.0
/* Lines of C, room for values, and the only ways for a script's text to get into the C. */
#include <ctype.h>

#include "translator/emit/c/emit.h"

/* Deeper lines are not indented further, which keeps the output linear in the script. */
#define MAX_INDENT 12

static __printf(2, 0) void put_start(struct writer *w, const char *format, va_list args)
{
	strbuf_repeat(&w->text, '\t', 1 + MIN(w->indent, MAX_INDENT));
	strbuf_vaddf(&w->text, format, args);
}

void put(struct writer *w, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_start(w, format, args);
	va_end(args);
	strbuf_addc(&w->text, '\n');
}

void put_open(struct writer *w, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_start(w, format, args);
	va_end(args);
	strbuf_adds(&w->text, " {\n");
	w->indent++;
}

void put_close(struct writer *w)
{
	w->indent--;
	put(w, "}");
}

void put_else(struct writer *w)
{
	w->indent--;
	put_open(w, "} else");
}

void put_label(struct writer *w, const char *kind, uint32_t id)
{
	strbuf_addf(&w->text, "%s%u:;\n", kind, id);
}

const char *code(struct writer *w, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = arena_vprintf(w->arena, format, args);
	va_end(args);
	return text;
}

void put_check(struct writer *w, struct loc loc)
{
	put(w, "CHECK(%u, %s);", place_of(w->emitter, w->function, loc), w->on_error);
	w->can_fail = true;
}

void put_call_check(struct writer *w, const struct node *call)
{
	put(w, "%s(%u, %s);", is_shown_in_errors(call) ? "CHECK_CALL" : "CHECK",
	    place_of(w->emitter, w->function, call->loc), w->on_error);
	w->can_fail = true;
}

void put_fail_if(struct writer *w, struct loc loc, const char *condition, const char *error)
{
	put(w, "FAIL_IF(%s, SONDE_ERROR_%s, %u, %s);", condition, error,
	    place_of(w->emitter, w->function, loc), w->on_error);
	w->can_fail = true;
}

void put_lock(struct writer *w)
{
	if (w->needs_locks)
		put(w, "LOCK(out);");
	w->needs_locks = false;
}

uint32_t new_values(struct writer *w, uint32_t count)
{
	w->used.values += count;
	w->most.values = MAX(w->most.values, w->used.values);
	return w->used.values - count;
}

const char *new_number(struct writer *w)
{
	if (w->used.numbers == MAX_C_NUMBERS)
		return code(w, "f->v[%u].l", new_values(w, 1));
	w->most.numbers = MAX(w->most.numbers, w->used.numbers + 1);
	return code(w, "t%u", w->used.numbers++);
}

const char *new_string(struct writer *w)
{
	w->most.strings = MAX(w->most.strings, w->used.strings + 1);
	return code(w, "f->s[%u]", w->used.strings++);
}

const char *c_name(struct arena *arena, char prefix, uint32_t index, const char *name)
{
	char *text = arena_printf(arena, "%c%u_%.40s", prefix, index, name);

	for (char *p = text; *p; p++)
		if (!isascii(*p) || !isalnum((unsigned char)*p))
			*p = '_';
	return text;
}

const char *c_number(struct arena *arena, int64_t number)
{
	if (number < 0)
		return arena_printf(arena, "(s64)-%lluULL", -(unsigned long long)number);
	return arena_printf(arena, "%lldLL", (long long)number);
}

const char *c_string(struct arena *arena, const char *text)
{
	STRBUF(literal);

	strbuf_addc(&literal, '"');
	for (; *text; text++) {
		/* A '?' could start a trigraph. */
		if (*text >= ' ' && *text <= '~' && !strchr("\"\\?", *text))
			strbuf_addc(&literal, *text);
		else
			strbuf_addf(&literal, "\\%03o", (unsigned char)*text);
	}
	strbuf_addc(&literal, '"');
	return strbuf_copy(&literal, arena);
}
