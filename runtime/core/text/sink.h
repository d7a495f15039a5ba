/* SPDX-License-Identifier: GPL-2.0 */
/* What makers of strings share. Without base.h, it can follow the kernel's headers. */
#ifndef SONDE_CORE_TEXT_SINK_H
#define SONDE_CORE_TEXT_SINK_H

#include "runtime/core/core.h"
#include "runtime/core/text/format.h"

/* Adds nothing for a negative count. */
void sonde_sink_repeat(struct sonde_sink *sink, char c, s64 count);

void sonde_sink_puts(struct sonde_sink *sink, const char *s);

/* The format has one conversion. */
static inline void sonde_sink_number(struct sonde_sink *sink, const char *format, s64 n)
{
	union sonde_value value = { .l = n };

	sonde_format(sink, format, &value);
}

/* A sink over a string of MAXSTRINGLEN bytes. Closing it adds the NUL, and counts a cut. */
static inline struct sonde_sink sonde_string_open(const struct sonde_ctx *c, char *out)
{
	return (struct sonde_sink){ .data = out, .size = c->string_size - 1 };
}

void sonde_string_close(struct sonde_ctx *c, const struct sonde_sink *sink);

static inline bool string_has(const char *s, u8 byte)
{
	while (*s && (u8)*s != byte)
		s++;
	return *s;
}

static inline u8 lower_case(u8 byte)
{
	return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

#define SONDE_MAX_ESCAPE 4

/* Spells a byte as C would, with a backslash before those in also. Returns the length. */
u32 sonde_escape(char *out, u8 byte, const char *also);

#endif
