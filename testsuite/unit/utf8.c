// SPDX-License-Identifier: GPL-2.0
/* What reaches a terminal, and how many columns it takes there. The locale stays "C". */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/utf8.h"

static void expect_shown(const char *text, const char *expected, size_t columns)
{
	size_t width = 0;
	STRBUF(out);

	while (*text)
		width += utf8_show(&out, &text);
	assert_string_equal(strbuf_str(&out), expected);
	assert_int_equal(width, columns);
}

static void widths(void **state __maybe_unused)
{
	static const struct {
		const char *text;
		size_t columns;
	} rows[] = {
		{ "a ~", 3 },
		{ "\u00e9", 1 },
		{ "e\u0301", 1 },	     /* an accent of its own */
		{ "\u05d0\u05b8", 1 },	     /* Hebrew, with a vowel */
		{ "\u65e5\u672c", 4 },	     /* Japanese */
		{ "\u1112\u1161\u11ab", 2 }, /* one syllable of Hangul, in parts */
		{ "\u231a\U0001f600", 4 },   /* emoji */
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		expect_shown(rows[i].text, rows[i].text, rows[i].columns);
	assert_int_equal(MB_CUR_MAX, 1);
}

static void controls_are_not_printable(void **state __maybe_unused)
{
	static const uint32_t ranges[][2] = {
		{ 0x00, 0x1f },	    { 0x7f, 0x9f },	{ 0x61c, 0x61c },   { 0x200b, 0x200f },
		{ 0x2028, 0x202e }, { 0x2060, 0x206f }, { 0xfeff, 0xfeff }, { 0xe0020, 0xe007f },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		for (uint32_t code = ranges[i][0]; code <= ranges[i][1]; code++)
			assert_false(utf8_is_printable(code));
	expect_shown("a\033[2J\xc2\x9b", "a?[2J?", 6);
}

static void bad_bytes_are_no_characters(void **state __maybe_unused)
{
	static const char *const bad[] = {
		"\x80",		"\xc0\xaf",	    "\xe0\x80\xaf",	    "\xe2\x82",
		"\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80", "\xff",
	};
	uint32_t code;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_equal(utf8_decode(bad[i], &code), 0);
		assert_int_equal(utf8_length(bad[i], strlen(bad[i])), 0);
	}
	assert_int_equal(utf8_length("\u20ac", 2), 0);
	assert_int_equal(utf8_decode("\xf4\x8f\xbf\xbf", &code), 4);
	assert_int_equal(code, 0x10ffff);
	expect_shown("\xe2\x82z", "??z", 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(widths),
		cmocka_unit_test(controls_are_not_printable),
		cmocka_unit_test(bad_bytes_are_no_characters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
