/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a script's output in the console's place, to make a report of it. */
#ifndef SONDE_CONSOLE_LISTENER_H
#define SONDE_CONSOLE_LISTENER_H

#include "runtime/console/print.h"
#include "runtime/console/stack.h"

/* Each appends what is to be written to out. Only print is required. */
struct listener {
	/* Before anything is started. */
	void (*prepare)(const struct module *module);
	/* Returns false for a record that it does not know, which is then shown as usual. */
	bool (*print)(const struct print *print, struct strbuf *out);
	void (*stack)(const struct stack *stack, struct strbuf *out);
	/* After the last record of a run that did start. An error may have cut its output short. */
	void (*finish)(bool is_whole, struct strbuf *out);
};

/* Whether a record is from a printf whose format starts with a word, and has these values. */
static inline bool print_is(const struct print *print, const char *word, const char *kinds)
{
	return print->format->kind == SONDE_FORMAT_TEXT &&
	       starts_with(module_text(print->module, print->format->text), word) &&
	       streq(module_text(print->module, print->format->values), kinds);
}

static inline s64 print_number(const struct print *print, u32 index)
{
	return print->values.v[index].value.l;
}

static inline const char *print_string(const struct print *print, u32 index)
{
	return print->values.v[index].value.s;
}

#endif
