// SPDX-License-Identifier: GPL-2.0
/* What a map says of an address at a time, with no clock. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "debuginfo/jit/readers.h"

static struct code_history history;
static struct jit_reader reader;

static int forget(void **state __maybe_unused)
{
	history_deinit(&history);
	jit_reader_deinit(&reader);
	return 0;
}

static void append(const char *text, uint64_t from, uint64_t to)
{
	perf_map_read(&reader, (struct bytes){ text, strlen(text) }, (struct period){ from, to },
		      &history);
}

/* As a JVM writes it, at an instant. */
static void list_all(const char *text, uint64_t last_time, uint64_t time)
{
	append(text, last_time, time);
	history_sweep(&history, (struct period){ time, time });
}

static const char *name_at(uint64_t address, uint64_t time)
{
	const struct code_found found =
		history_find(&history, address, (struct period){ time, time });

	return found.is_ambiguous ? "ambiguous" : found.code ? found.code->name : "none";
}

static void test_a_line_replaces_what_it_covers(void **state __maybe_unused)
{
	append("ff0 20 old\n", 0, 10);
	append("0x1000 0x8 n", 20, 30);
	append("ew one\n", 20, 30);
	assert_string_equal(name_at(0x1004, 15), "old");
	assert_string_equal(name_at(0x1004, 25), "ambiguous");
	assert_string_equal(name_at(0x1004, 35), "new one");
	assert_string_equal(name_at(0x1010, 35), "none");
}

static void test_code_that_a_whole_map_lacks_is_gone(void **state __maybe_unused)
{
	list_all("100 10 stays\n200 10 freed\n300 10 swapped\n", 0, 10);
	list_all("100 10 stays\n300 10 other\n", 10, 20);
	list_all("100 10 stays\n300 10 other\n", 20, 30);
	list_all("100 10 stays\n200 10 heir\n300 10 other\n", 30, 40);
	assert_string_equal(name_at(0x100, 15), "stays");
	assert_string_equal(name_at(0x200, 15), "freed");
	assert_string_equal(name_at(0x200, 25), "none");
	assert_string_equal(name_at(0x200, 35), "heir");
	assert_string_equal(name_at(0x300, 5), "swapped");
	assert_string_equal(name_at(0x300, 15), "ambiguous");
	assert_string_equal(name_at(0x300, 25), "other");
}

static void test_late_lines_that_disagree_name_nothing(void **state __maybe_unused)
{
	const struct period early = { 5, 5 };

	append("100 10 first\n200 10 alone\n100 10 second\n", 10, 20);
	append("200 10 heir\n", 20, 30);
	assert_true(history_find(&history, 0x100, early).is_later_ambiguous);
	assert_false(history_find(&history, 0x200, early).is_later_ambiguous);
	assert_string_equal(history_find(&history, 0x200, early).later->name, "alone");
}

static void test_the_tiers_of_v8_are_one_function(void **state __maybe_unused)
{
	append("100 10 JS:~get size /my app/a.js:3:4\n200 10 JS:^ node:fs:1:2\n", 0, 10);
	append("100 10 JS:*get size /my app/a.js:3:4\n300 10 RegExp:a b:1\n", 10, 20);
	assert_string_equal(name_at(0x100, 15), "get size (a.js:3:4)");
	assert_string_equal(history_newest(&history, 0x100)->script, "/my app/a.js");
	assert_string_equal(name_at(0x200, 15), "<anonymous> (node:fs:1:2)");
	assert_string_equal(name_at(0x300, 25), "RegExp:a b:1");
}

static void test_bad_lines_are_counted(void **state __maybe_unused)
{
	append("100 10 good\n200 10\n-1 1 a\n300 ffffffffff b\nffffffffffffffff 2 c\n", 0, 10);
	assert_int_equal(reader.n_faults, 4);
	assert_int_equal(reader.first_fault, 1);
	assert_string_equal(name_at(0x300, 15), "none");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_a_line_replaces_what_it_covers, forget),
		cmocka_unit_test_teardown(test_code_that_a_whole_map_lacks_is_gone, forget),
		cmocka_unit_test_teardown(test_late_lines_that_disagree_name_nothing, forget),
		cmocka_unit_test_teardown(test_the_tiers_of_v8_are_one_function, forget),
		cmocka_unit_test_teardown(test_bad_lines_are_counted, forget),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
