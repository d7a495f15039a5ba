/* SPDX-License-Identifier: GPL-2.0 */
/* Text in UTF-8 and its width on a terminal, as libc knows them, whatever the user's locale is. */
#ifndef SONDE_LIB_UTF8_H
#define SONDE_LIB_UTF8_H

#include "lib/strbuf.h"

static inline bool utf8_continues(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Returns the length of the character that starts a string, or 0 if that is not UTF-8. */
size_t utf8_decode(const char *text, uint32_t *code);
/* The same for text that ends after size bytes, at least one, and need not have a NUL. */
size_t utf8_length(const char *text, size_t size);

/* False for control characters, and for those that are invisible or reorder their neighbours. */
bool utf8_is_printable(uint32_t code);

/* Appends the character at *text, or ? if it is not printable, and steps on. Returns its width. */
size_t utf8_show(struct strbuf *out, const char **text);

#endif
