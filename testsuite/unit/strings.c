// SPDX-License-Identifier: GPL-2.0
/* The string primitives against libc, with a MAXSTRINGLEN small enough to get in the way. */
#include "handler.h"

#define ROUNDS 50000
#define SIZE 16

/* Holds out against the start of the whole result, and checks that a cut was counted. */
static void expect(const char *whole)
{
	char wanted[SIZE];

	snprintf(wanted, SIZE, "%.*s", SIZE - 1, whole);
	assert_string_equal(out, wanted);
	assert_int_equal(cut_strings, strlen(whole) >= SIZE);
	cut_strings = 0;
}

static int sign(int n)
{
	return (n > 0) - (n < 0);
}

static void joins_and_compares(void **state)
{
	char a[SIZE], b[SIZE], whole[2 * SIZE];

	(void)state;
	start_handler(SIZE);
	for (int i = 0; i < ROUNDS; i++) {
		size_t offset;

		any_string(a, SIZE - 1, "aaab\xe9");
		any_string(b, SIZE - 1, "aaab\xe9");
		assert_int_equal(sign(sonde_string_compare(a, b)), sign(strcmp(a, b)));
		sonde_string_copy(ctx, out, a);
		offset = below(strlen(a) + 1);
		sonde_string_append(ctx, out, out + offset);
		snprintf(whole, sizeof(whole), "%s%s", a, a + offset);
		expect(whole);
	}
}

static void searches_and_replaces(void **state)
{
	char s[SIZE], old[SIZE], replacement[SIZE], whole[SIZE * SIZE];

	(void)state;
	start_handler(SIZE);
	for (int i = 0; i < ROUNDS; i++) {
		char *end = whole;

		any_string(s, SIZE - 1, "aab");
		any_string(old, 4, "aab");
		any_string(replacement, 4, "ax");
		assert_int_equal(sonde_p_strpos(ctx, s, old),
				 strstr(s, old) ? strstr(s, old) - s : -1);
		for (const char *p = s; *p;) {
			if (*old && !strncmp(p, old, strlen(old))) {
				end = mempcpy(end, replacement, strlen(replacement));
				p += strlen(old);
			} else {
				*end++ = *p++;
			}
		}
		*end = '\0';
		sonde_p_str_replace(ctx, out, s, old, replacement);
		expect(whole);
	}
}

static void cuts_anywhere(void **state)
{
	char s[SIZE], whole[SIZE];

	(void)state;
	start_handler(SIZE);
	for (int i = 0; i < ROUNDS; i++) {
		s64 start = any_number(), length = any_number();

		any_string(s, SIZE - 1, "abcdef");
		whole[0] = '\0';
		if (start >= 0 && start < (s64)strlen(s) && length > 0)
			snprintf(whole, SIZE, "%.*s", (int)MIN(length, SIZE), s + start);
		sonde_p_substr(ctx, out, s, start, length);
		expect(whole);
	}
}

static void tokenizes_as_strtok_does(void **state)
{
	char s[SIZE], delimiters[4];

	(void)state;
	start_handler(SIZE);
	for (int i = 0; i < ROUNDS; i++) {
		char *input = s, *rest = NULL;

		any_string(s, SIZE - 1, "ab,; \xe9");
		for (int n = 0; n < SIZE; n++, input = NULL) {
			any_string(delimiters, 3, ",; \xe9");
			sonde_p_tokenize(ctx, out, input ?: "", delimiters);
			expect(strtok_r(input, delimiters, &rest) ?: "");
		}
	}
}

static void reads_numbers_as_strtoull_does(void **state)
{
	static const int bases[] = { 0, 2, 8, 10, 16 };
	char s[SIZE];

	(void)state;
	for (int i = 0; i < ROUNDS; i++) {
		int base = bases[below(ARRAY_SIZE(bases))];

		any_string(s, SIZE - 1, "-000x11789aF");
		assert_int_equal(sonde_p_strtol(ctx, s, base), strtoull(s, NULL, base));
	}
}

static void quotes_within_any_length(void **state)
{
	char s[SIZE];

	(void)state;
	start_handler(SIZE);
	for (int i = 0; i < ROUNDS; i++) {
		s64 length = (s64)below(2 * SIZE) - 4;

		any_string(s, SIZE - 1, "abc\"\\\n\1\xe9");
		sonde_p_escape(ctx, out, s, length, 1);
		assert_in_range(strlen(out), 2, length > 0 ? MAX(length, 5) : SIZE - 1);
		assert_int_equal(out[0], '"');
		assert_true(!strcmp(strrchr(out + 1, '"'), "\"") ||
			    !strcmp(strrchr(out + 1, '"'), "\"..."));
		for (const char *p = out; *p; p++)
			assert_in_range(*p, ' ', '~');
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(joins_and_compares),
		cmocka_unit_test(searches_and_replaces),
		cmocka_unit_test(cuts_anywhere),
		cmocka_unit_test(tokenizes_as_strtok_does),
		cmocka_unit_test(reads_numbers_as_strtoull_does),
		cmocka_unit_test(quotes_within_any_length),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
