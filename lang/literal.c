// SPDX-License-Identifier: GPL-2.0
/* The values of numbers and strings, and what to say about characters that belong to no token. */
#include <ctype.h>
#include <errno.h>

#include "lang/token.h"
#include "lib/utf8.h"

void read_number(struct input *in, struct token *token)
{
	const char *text = token->text;
	char *end;

	errno = 0;
	token->number = (int64_t)strtoull(text, &end, 0);
	if (*end && text[0] == '0' && !text[strspn(text, "0123456789")])
		token_spoil(in, token, "a leading 0 makes a number octal; leave it out",
			    "%s is not an octal number", token_describe(in, token));
	else if (*end || (text[0] == '0' && tolower(text[1]) == 'b'))
		token_spoil(
			in, token,
			"write 255, 0xff or 0377, with no suffix; a name cannot start with a digit",
			"%s is not a number", token_describe(in, token));
	else if (errno)
		token_spoil(in, token, "the largest number is 18446744073709551615",
			    "%s does not fit in 64 bits", token_describe(in, token));
}

static int digit_value(char c)
{
	if (!isxdigit((unsigned char)c))
		return INT8_MAX;
	return c <= '9' ? c - '0' : tolower(c) - 'a' + 10;
}

/* Returns a value that is no byte if there are no digits, or too many. */
static int read_digits(const char **at, int base, size_t most)
{
	int value = 0;
	size_t count;

	for (count = 0; count < most && digit_value(**at) < base; count++, ++*at)
		value = MIN(value, UINT8_MAX + 1) * base + digit_value(**at);
	return count ? value : UINT8_MAX + 1;
}

/* Reads what follows a backslash. A character without a meaning there stands for itself. */
static int read_escape(const char **at)
{
	static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
	const char *letter = strchr(letters, **at);
	unsigned char c = **at;

	if (digit_value(**at) < 8)
		return read_digits(at, 8, 3);
	++*at;
	if (c == 'x')
		return read_digits(at, 16, SIZE_MAX);
	return letter ? meanings[letter - letters] : c;
}

void read_string(struct input *in, struct token *token)
{
	const char *at = token->text + 1, *end = token->text + token->size - 1;
	char *value = arena_alloc(in->arena, token->size);
	uint32_t size = 0;

	while (at < end) {
		const char *start = at++;
		int byte = *start == '\\' ? read_escape(&at) : *start;

		if (byte > UINT8_MAX) {
			token_spoil(
				in, token,
				"a byte is \\x00 to \\xff, or \\0 to \\377; end the string after it if a digit follows",
				"the escape '%.*s' is not a byte", (int)MIN(at - start, 20), start);
			return;
		}
		value[size++] = (char)byte;
	}
	token->text = value;
	token->size = size;
}

static bool is_odd_space(uint32_t code)
{
	return code == 0xa0 || (code >= 0x2000 && code <= 0x200b) || code == 0x202f ||
	       code == 0x3000 || code == 0xfeff;
}

static bool is_curly_quote(uint32_t code)
{
	return code >= 0x2018 && code <= 0x201f;
}

static bool is_dash(uint32_t code)
{
	return (code >= 0x2010 && code <= 0x2015) || code == 0x2212;
}

void read_stray(struct input *in, struct token *token)
{
	static const char only_ascii[] = "outside strings and comments, a script is plain ASCII";
	const char *text = token->text;
	uint32_t code;
	int len = (int)utf8_decode(text, &code);

	if (!len)
		token_spoil(in, token, only_ascii, "stray byte 0x%02x", (unsigned char)*text);
	else if (code == '\'' || code == '`')
		token_spoil(in, token, "write it in double quotes: \"text\"",
			    "a string cannot be in %s",
			    code == '`' ? "backquotes" : "single quotes");
	else if (is_curly_quote(code))
		token_spoil(in, token, "replace it with a plain \"",
			    "%.*s is a typographic quotation mark", len, text);
	else if (is_dash(code))
		token_spoil(in, token, "replace it with a plain -", "%.*s is a typographic dash",
			    len, text);
	else if (is_odd_space(code))
		token_spoil(in, token, "replace it with a plain space",
			    "U+%04X is a no-break or other special space", code);
	else if (code == '\\')
		token_spoil(in, token,
			    "remove it; a statement may go on over several lines as it is",
			    "stray '\\'");
	else if (code == '@')
		token_spoil(in, token, "write a name right after it, as in @count(x)", "stray '@'");
	else if (utf8_is_printable(code))
		token_spoil(in, token, only_ascii, "stray '%.*s'", len, text);
	else
		token_spoil(in, token, "remove it", "stray control character U+%04X", code);
}
