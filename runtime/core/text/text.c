// SPDX-License-Identifier: GPL-2.0
/* The primitives that search, cut, quote and read strings. */
#include "runtime/core/base.h"
#include "runtime/core/run/run.h"
#include "runtime/core/text/sink.h"

#define NOT_FOUND (-1)
#define FIRST_WIDE_PRINTABLE 0xa0
#define MAX_BASE 16

char *sonde_text_string(struct sonde_ctx *c, enum text_string which)
{
	return cpu_of(c)->text.strings + (u64)which * c->string_size;
}

static void set_string(struct sonde_ctx *c, char *out, const char *text, u64 len)
{
	struct sonde_sink sink = sonde_string_open(c, out);

	sonde_sink_add(&sink, text, len);
	sonde_string_close(c, &sink);
}

s64 sonde_p_strlen(struct sonde_ctx *c, const char *s)
{
	(void)c;
	return string_length(s);
}

void sonde_p_substr(struct sonde_ctx *c, char *out, const char *s, s64 start, s64 length)
{
	s64 len = string_length(s);

	if (start < 0 || start > len || length < 0)
		start = length = 0;
	set_string(c, out, s + start, MIN(length, len - start));
}

s64 sonde_p_stringat(struct sonde_ctx *c, const char *s, s64 position)
{
	if (position >= 0 && position < string_length(s))
		return (s8)s[position];
	sonde_fail(c, SONDE_ERROR_VALUE, "Position out of bounds", NULL);
	return 0;
}

s64 sonde_p_strpos(struct sonde_ctx *c, const char *s, const char *part)
{
	u64 steps = 0;

	for (u32 start = 0;; start++) {
		u32 len = 0;

		while (part[len] && s[start + len] == part[len])
			len++;
		if (!part[len])
			return start;
		if (!s[start + len])
			return NOT_FOUND;
		/* Only false starts make this more than one pass over s. */
		steps += len;
		if (len && !text_charge(c, &steps))
			return NOT_FOUND;
	}
}

void sonde_p_str_replace(struct sonde_ctx *c, char *out, const char *s, const char *old,
			 const char *replacement)
{
	u32 old_len = string_length(old), new_len = string_length(replacement);
	struct sonde_sink sink = sonde_string_open(c, out);
	s64 at;

	while (old_len && (at = sonde_p_strpos(c, s, old)) != NOT_FOUND) {
		sonde_sink_add(&sink, s, at);
		sonde_sink_add(&sink, replacement, new_len);
		s += at + old_len;
	}
	sonde_sink_puts(&sink, s);
	sonde_string_close(c, &sink);
}

static u32 digit_value(u8 byte)
{
	if (byte >= '0' && byte <= '9')
		return byte - '0';
	byte = lower_case(byte);
	return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : MAX_BASE;
}

s64 sonde_p_strtol(struct sonde_ctx *c, const char *s, s64 base)
{
	bool negative = *s == '-', hex;
	u64 n = 0;

	(void)c;
	s += negative;
	hex = s[0] == '0' && lower_case(s[1]) == 'x';
	if (!base)
		base = hex ? 16 : s[0] == '0' ? 8 : 10;
	if (base == 16 && hex)
		s += 2;
	for (; digit_value(*s) < MIN(base, MAX_BASE); s++)
		n = n * base + digit_value(*s);
	return (s64)(negative ? -n : n);
}

/* Returns the length of the valid UTF-8 sequence of several bytes that s starts with, or 0. */
static u32 decode_utf8(const u8 *s, u32 *code)
{
	static const u32 least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	u32 len = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;

	if (s[0] < 0xc0 || s[0] >= 0xf8)
		return 0;
	*code = s[0] & (0x7f >> len);
	for (u32 i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (s[i] & 0x3f);
	}
	if (*code >= 0xd800 && *code <= 0xdfff)
		return 0;
	return *code >= least[len] && *code <= 0x10ffff ? len : 0;
}

/* Spells the first character of s, and returns the bytes that it took. */
static u32 escape_character(struct sonde_sink *escape, const char *s)
{
	u32 code, len = decode_utf8((const u8 *)s, &code);

	if (!len) {
		escape->len = sonde_escape(escape->data, *s, "\"\\");
		return 1;
	}
	sonde_sink_number(escape, code > 0xffff ? "\\U%08X" : "\\u%04X", code);
	return len;
}

/* Adds as many whole escapes as fit in room bytes, and returns the rest of s. */
static const char *add_escaped(struct sonde_sink *sink, const char *s, u64 room)
{
	while (*s) {
		char text[sizeof("\\U0010FFFF")];
		struct sonde_sink escape = { .data = text, .size = sizeof(text) };
		u32 taken = escape_character(&escape, s);

		if (escape.len > room)
			break;
		sonde_sink_add(sink, text, escape.len);
		room -= escape.len;
		s += taken;
	}
	return s;
}

static bool add_quoted(struct sonde_sink *sink, const char *s, u64 room)
{
	struct sonde_sink ruler = {};
	bool whole = !*add_escaped(&ruler, s, room - 2);

	sonde_sink_puts(sink, "\"");
	add_escaped(sink, s, whole ? room - 2 : room - 5);
	sonde_sink_puts(sink, whole ? "\"" : "\"...");
	return whole;
}

void sonde_p_escape(struct sonde_ctx *c, char *out, const char *s, s64 length, s64 quoted)
{
	struct sonde_sink sink = sonde_string_open(c, out);
	bool own_limit = length > 0 && (u64)length <= sink.size;
	u64 room = own_limit ? (u64)length : sink.size;
	bool whole = quoted ? add_quoted(&sink, s, MAX(room, 5)) : !*add_escaped(&sink, s, room);

	if (!whole && !own_limit)
		sonde_lose(c, SONDE_LOST_STRINGS);
	sonde_string_close(c, &sink);
}

void sonde_p_quote(struct sonde_ctx *c, char *out, const char *s, s64 room, s64 is_cut)
{
	struct sonde_sink sink = sonde_string_open(c, out);

	sonde_sink_puts(&sink, "\"");
	while (*s) {
		char text[sizeof("\\U0010FFFF")];
		struct sonde_sink piece = { .data = text, .size = sizeof(text) };
		u32 code, taken = decode_utf8((const u8 *)s, &code);

		if (taken && code >= FIRST_WIDE_PRINTABLE)
			sonde_sink_add(&piece, s, taken);
		else
			taken = escape_character(&piece, s);
		room -= (s64)piece.len;
		if (room < 0)
			break;
		sonde_sink_add(&sink, text, piece.len);
		s += taken;
	}
	sonde_sink_puts(&sink, *s || is_cut ? "\"..." : "\"");
	sonde_string_close(c, &sink);
}

/* Spells each byte that is no part of a character as \xNN, so that different strings stay so. */
void sonde_p_mend_utf8(struct sonde_ctx *c, char *out, const char *s)
{
	struct sonde_sink sink = sonde_string_open(c, out);

	while (*s) {
		u32 code, len = (u8)*s < 0x80 ? 1 : decode_utf8((const u8 *)s, &code);

		if (len)
			sonde_sink_add(&sink, s, len);
		else
			sonde_sink_number(&sink, "\\x%02x", (u8)*s);
		s += len ?: 1;
	}
	sonde_string_close(c, &sink);
}

/* Each CPU has its own place in its own input, so handlers on others cannot disturb a loop. */
void sonde_p_tokenize(struct sonde_ctx *c, char *out, const char *input, const char *delimiters)
{
	struct text_state *text = &cpu_of(c)->text;
	char *tokens = sonde_text_string(c, TEXT_TOKENS);
	u32 set[SONDE_REGEX_SET_WORDS] = {}, start, end;

	for (const u8 *p = (const u8 *)delimiters; *p; p++)
		set[*p / 32] |= 1U << (*p % 32);
	if (*input) {
		sonde_string_copy(c, tokens, input);
		text->next_token = 0;
	}
	for (start = text->next_token; sonde_regex_set_has(set, tokens[start]); start++)
		;
	for (end = start; tokens[end] && !sonde_regex_set_has(set, tokens[end]); end++)
		;
	text->next_token = tokens[end] ? end + 1 : end;
	set_string(c, out, tokens + start, end - start);
}
