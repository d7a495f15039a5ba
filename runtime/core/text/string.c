// SPDX-License-Identifier: GPL-2.0
/* The language's own operations on strings, all of which stop at MAXSTRINGLEN. */
#include "runtime/core/base.h"
#include "runtime/core/text/sink.h"

void sonde_string_close(struct sonde_ctx *c, const struct sonde_sink *sink)
{
	if (unlikely(sink->len > sink->size)) {
		sink->data[sink->size] = '\0';
		sonde_lose(c, SONDE_LOST_STRINGS);
	} else {
		sink->data[sink->len] = '\0';
	}
}

static void copy_to_offset(struct sonde_ctx *c, char *to, u32 offset, const char *from)
{
	u32 len = string_length(from), room = c->string_size - 1 - offset;

	if (unlikely(len > room)) {
		len = room;
		sonde_lose(c, SONDE_LOST_STRINGS);
	}
	memmove(to + offset, from, len);
	to[offset + len] = '\0';
}

void sonde_string_copy(struct sonde_ctx *c, char *to, const char *from)
{
	copy_to_offset(c, to, 0, from);
}

void sonde_string_append(struct sonde_ctx *c, char *to, const char *from)
{
	copy_to_offset(c, to, string_length(to), from);
}

int sonde_string_compare(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return (u8)*a - (u8)*b;
}

void sonde_sprintf(struct sonde_ctx *c, char *out, const char *format,
		   const union sonde_value *values)
{
	struct sonde_sink sink = sonde_string_open(c, out);

	sonde_format(&sink, format, values);
	sonde_string_close(c, &sink);
}
