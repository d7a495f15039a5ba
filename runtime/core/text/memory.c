// SPDX-License-Identifier: GPL-2.0
/* Text from foreign memory that is more than a C string: buffers, wide strings, and %m. */
#include "runtime/core/host.h"
#include "runtime/core/text/sink.h"
#include "runtime/core/text/text.h"

#define QUOTES 2
#define ELLIPSIS 3

char *sonde_scratch(struct sonde_ctx *c)
{
	return sonde_text_string(c, TEXT_SCRATCH);
}

char *sonde_error_room(struct sonde_ctx *c)
{
	return sonde_text_string(c, TEXT_ERROR);
}

bool sonde_read(struct sonde_ctx *c, void *to, u64 from, u32 size, bool user)
{
	if (!size || host_read(to, from, size, user))
		return true;
	sonde_fail_read(c, from, user);
	return false;
}

/* Adds as many whole escapes as fit in room bytes. Returns whether that was all of them. */
static bool add_bytes(struct sonde_sink *sink, const u8 *bytes, u32 size, u64 room)
{
	for (u32 i = 0; i < size; i++) {
		bool digit_follows = i + 1 < size && bytes[i + 1] >= '0' && bytes[i + 1] <= '7';
		char text[SONDE_MAX_ESCAPE];
		u32 len = sonde_escape(text, bytes[i], "\"\\");

		if (!bytes[i] && !digit_follows)
			len = sizeof("\\0") - 1;
		if (len > room)
			return false;
		sonde_sink_add(sink, text, len);
		room -= len;
	}
	return true;
}

void sonde_p_quote_buffer(struct sonde_ctx *c, char *out, s64 address, s64 size, s64 length,
			  s64 user)
{
	struct sonde_sink sink = sonde_string_open(c, out), ruler = {};
	bool own_limit = (u64)length <= sink.size, whole;
	u64 room = MAX(own_limit ? (u64)length : sink.size, QUOTES + ELLIPSIS);
	u32 taken = size < 0 ? 0 : (u32)MIN((u64)size, room);
	u8 *bytes = (u8 *)sonde_scratch(c);

	if (sonde_read(c, bytes, address, taken, user)) {
		whole = add_bytes(&ruler, bytes, taken, room - QUOTES);
		sonde_sink_puts(&sink, "\"");
		add_bytes(&sink, bytes, taken, room - QUOTES - (whole ? 0 : ELLIPSIS));
		sonde_sink_puts(&sink, whole ? "\"" : "\"...");
		if (!whole && !own_limit)
			sonde_lose(c, SONDE_LOST_STRINGS);
	}
	sonde_string_close(c, &sink);
}

static bool is_surrogate(u32 code)
{
	return code >= 0xd800 && code <= 0xdfff;
}

/* Returns the character at *address, and steps past it; or 0 at the end and on failure. */
static u32 next_character(struct sonde_ctx *c, u64 *address, u32 unit, bool user)
{
	u64 start = *address;
	u32 code = 0, low = 0;

	if (!sonde_read(c, &code, start, unit, user))
		return 0;
	*address += unit;
	if (unit == sizeof(u16) && code >> 10 == 0xd800 >> 10) {
		if (!sonde_read(c, &low, *address, unit, user))
			return 0;
		*address += unit;
		if (low >> 10 == 0xdc00 >> 10)
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
	}
	if (!is_surrogate(code) && code <= 0x10ffff)
		return code;
	sonde_fail(
		c, SONDE_ERROR_VALUE, "invalid UTF-%d character U+%X at %p",
		(union sonde_value[]){ { .l = 8LL * unit }, { .l = code }, { .l = (s64)start } });
	return 0;
}

static u32 encode_utf8(char out[4], u32 code)
{
	u32 len = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	for (u32 i = len - 1; i; i--, code >>= 6)
		out[i] = (char)(0x80 | (code & 0x3f));
	out[0] = (char)(len == 1 ? code : 0xff00 >> len | code);
	return len;
}

void sonde_p_wide_string(struct sonde_ctx *c, char *out, s64 address, s64 bits, s64 user)
{
	struct sonde_sink sink = sonde_string_open(c, out);
	u32 unit = bits == 16 ? sizeof(u16) : sizeof(u32), code;
	u64 next = address;

	while ((code = next_character(c, &next, unit, user))) {
		char text[4];
		u32 len = encode_utf8(text, code);

		if (sink.len + len > sink.size) {
			sonde_lose(c, SONDE_LOST_STRINGS);
			break;
		}
		sonde_sink_add(&sink, text, len);
	}
	sonde_string_close(c, &sink);
}

/* No string has room for more than is read, so the length need only show that it was cut. */
static void add_memory(struct sonde_sink *sink, const struct sonde_conversion *conversion,
		       u64 address, void *context)
{
	struct sonde_ctx *c = context;
	u32 size = conversion->precision < 0 ? 1 : MIN((u32)conversion->precision, c->string_size);
	u8 *bytes = (u8 *)sonde_scratch(c);

	if (sonde_read(c, bytes, address, size, conversion->flags & SONDE_FORMAT_ALTERNATE))
		sonde_format_memory(sink, conversion, bytes, size);
}

void sonde_sprintf_memory(struct sonde_ctx *c, char *out, const char *format,
			  const union sonde_value *values)
{
	struct sonde_sink sink = sonde_string_open(c, out);

	sonde_format_reading(&sink, format, values, add_memory, c);
	sonde_string_close(c, &sink);
}
