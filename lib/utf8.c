// SPDX-License-Identifier: GPL-2.0
#include "lib/utf8.h"

struct range {
	uint32_t first, last;
};

static const struct range unprintable[] = {
	{ 0x00, 0x1f },	    { 0x7f, 0x9f },	{ 0x200b, 0x200f },
	{ 0x2028, 0x202e }, { 0x2060, 0x206f }, { 0xfeff, 0xfeff },
};

static const struct range combining[] = { { 0x300, 0x36f }, { 0xfe00, 0xfe0f } };

/* East Asian scripts and emoji. */
static const struct range wide[] = {
	{ 0x1100, 0x115f }, { 0x2e80, 0xa4cf },	  { 0xac00, 0xd7a3 },	{ 0xf900, 0xfaff },
	{ 0xff00, 0xff60 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3fffd },
};

static bool within(uint32_t code, const struct range *ranges, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (code >= ranges[i].first && code <= ranges[i].last)
			return true;
	return false;
}

size_t utf8_decode(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	unsigned char lead = *text;
	size_t len = 2 + (lead >= 0xe0) + (lead >= 0xf0);

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4)
		return 0;
	*code &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if (!utf8_continues(text[i]))
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < smallest[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

size_t utf8_length(const char *text, size_t size)
{
	char longest[5] = "";
	uint32_t code;

	return utf8_decode(memcpy(longest, text, MIN(size, sizeof(longest) - 1)), &code);
}

bool utf8_is_printable(uint32_t code)
{
	return !within(code, unprintable, ARRAY_SIZE(unprintable));
}

size_t utf8_show(struct strbuf *out, const char **text)
{
	const char *start = *text;
	uint32_t code;
	size_t len = utf8_decode(start, &code);

	*text += len ?: 1;
	if (!len || !utf8_is_printable(code)) {
		strbuf_addc(out, '?');
		return 1;
	}
	strbuf_add(out, start, len);
	if (within(code, combining, ARRAY_SIZE(combining)))
		return 0;
	return within(code, wide, ARRAY_SIZE(wide)) ? 2 : 1;
}
