// SPDX-License-Identifier: GPL-2.0
/* printf against libc's, wherever the two are meant to agree, and the shape of charts. */
#include "handler.h"
#include "runtime/core/text/format.h"

#define ROUNDS 100000

/* Writes a conversion up to its letter. */
static void any_conversion(char *spec, const char *flags, bool precision)
{
	*spec++ = '%';
	any_string(spec, 3, flags);
	if (below(2))
		sprintf(spec + strlen(spec), "%u", 1 + below(30));
	if (precision)
		sprintf(spec + strlen(spec), ".%u", below(30));
}

static void expect(const char *format, union sonde_value value, const char *wanted)
{
	size_t room = ctx->string_size - 1;

	cut_strings = 0;
	sonde_sprintf(ctx, out, format, &value);
	if (strlen(out) != MIN(strlen(wanted), room) || strncmp(out, wanted, room))
		fail_msg("%s gives \"%s\", not \"%s\"", format, out, wanted);
	assert_int_equal(cut_strings, strlen(wanted) > room);
}

/* The two part over the prefix and precision of 0, and a 0 flag late or with a precision. */
static void numbers_are_libcs(void **state)
{
	(void)state;
	for (int i = 0; i < ROUNDS; i++) {
		char spec[16], format[32], wanted[64], letter = "diouxX"[below(6)];
		s64 n = below(100) ? any_number() : S64_MIN;
		bool precision = n && below(2);

		start_handler(8 + below(40));
		any_conversion(spec, letter == 'o' || !n ? "-+ " : "-+ #", precision);
		if (!precision && below(2)) {
			memmove(spec + 2, spec + 1, sizeof(spec) - 2);
			spec[1] = '0';
		}
		snprintf(format, sizeof(format), "<%sll%c%%%%>", spec, letter);
		snprintf(wanted, sizeof(wanted), format, n);
		expect(format, (union sonde_value){ .l = n }, wanted);
	}
}

static void strings_are_libcs(void **state)
{
	(void)state;
	for (int i = 0; i < ROUNDS; i++) {
		char spec[16], format[32], wanted[64], s[32];

		start_handler(8 + below(40));
		any_string(s, sizeof(s) - 1, "ab% \xe9");
		any_conversion(spec, "-", below(2));
		snprintf(format, sizeof(format), "<%ss>", spec);
		snprintf(wanted, sizeof(wanted), format, s);
		expect(format, (union sonde_value){ .s = s }, wanted);
	}
}

static void huge_widths_are_bounded(void **state)
{
	union sonde_value values[] = { { .l = S64_MAX }, { .l = S64_MAX }, { .l = 1 } };
	struct sonde_sink ruler = {};

	(void)state;
	sonde_format(&ruler, "%*.*d", values);
	assert_int_equal(ruler.len, SONDE_FORMAT_MAX_WIDTH);
}

static void log_buckets_hold_their_ranges(void **state)
{
	const struct sonde_part hist = { .kind = SONDE_PART_HIST_LOG,
					 .n_words = SONDE_HIST_LOG_WORDS };
	s64 low, high = S64_MAX;

	(void)state;
	for (u32 i = 0; i < hist.n_words; i++) {
		u64 buckets[SONDE_HIST_LOG_WORDS] = {}, next = (u64)high + 1;

		sonde_hist_range(&hist, i, &low, &high);
		assert_int_equal(low, next);
		sonde_hist_log_add(buckets, low);
		sonde_hist_log_add(buckets, high);
		assert_int_equal(buckets[i], 2);
	}
	assert_int_equal(high, S64_MAX);
}

/* Returns the sum of the counts, having checked that the rows line up. */
static u64 read_chart(char *chart)
{
	size_t axis = strcspn(strtok(chart, "\n"), "|"), width = 0;
	u64 total = 0;

	for (char *row; (row = strtok(NULL, "\n"));) {
		if (row[axis] == '~')
			continue;
		assert_int_equal(row[axis], '|');
		assert_in_range(strspn(row + axis + 1, "@"), 0, 50);
		width = width ?: strlen(row);
		assert_int_equal(strlen(row), width);
		total += strtoull(strrchr(row, ' '), NULL, 10);
	}
	return total;
}

static void charts_show_every_sample(void **state)
{
	static char text[32768];

	(void)state;
	for (int i = 0; i < 2000; i++) {
		struct sonde_part hist = { .kind = SONDE_PART_HIST_LOG,
					   .n_words = SONDE_HIST_LOG_WORDS };
		struct sonde_sink sink = { .data = text, .size = sizeof(text) - 1 };
		u64 buckets[SONDE_HIST_LOG_WORDS] = {}, total = 0;

		if (below(2))
			hist = (struct sonde_part){ .kind = SONDE_PART_HIST_LINEAR,
						    .n_words = 3 + below(20),
						    .low = any_number() / 2,
						    .step = 1 + below(1000) };
		for (u32 n = below(6); n; n--)
			buckets[below(hist.n_words)] = magnitude(any_number() / 8);
		for (u32 j = 0; j < hist.n_words; j++)
			total += buckets[j];
		sonde_format_hist(&sink, &hist, buckets);
		text[sink.len] = '\0';
		assert_int_equal(read_chart(text), total);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_libcs),
		cmocka_unit_test(strings_are_libcs),
		cmocka_unit_test(huge_widths_are_bounded),
		cmocka_unit_test(log_buckets_hold_their_ranges),
		cmocka_unit_test(charts_show_every_sample),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
