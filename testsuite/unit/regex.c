// SPDX-License-Identifier: GPL-2.0
/* Regular expressions against libc's, and their limits. */
#include <regex.h>

#include "lib/strbuf.h"
#include "translator/regex.h"
#undef fail /* cmocka has its own */
#include "handler.h"

static struct arena arena;
static struct failure why;

static bool run(const struct regex *regex, const char *subject)
{
	autofree void *scratch = malloc(regex->scratch_size);

	memset(scratch, (int)below(4), regex->scratch_size);
	return sonde_regex_match(ctx, regex->program.v, subject, scratch);
}

static const char *group(s64 n)
{
	sonde_p_matched(ctx, out, n);
	return out;
}

static void add_branches(struct strbuf *pattern, int depth);

static void add_piece(struct strbuf *pattern, int depth)
{
	static const char *const atoms[] = { "a",    "a",      "b",	      "c",   ".",   "[ab]",
					     "[^a]", "[]b-c]", "[[:upper:]]", "\\.", "\xe9" };
	static const char *const repeats[] = {
		"*", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,}", "{0}"
	};

	if (depth && !below(3)) {
		strbuf_addc(pattern, '(');
		add_branches(pattern, depth - 1);
		strbuf_addc(pattern, ')');
	} else {
		strbuf_adds(pattern, atoms[below(ARRAY_SIZE(atoms))]);
	}
	if (below(2))
		strbuf_adds(pattern, repeats[below(ARRAY_SIZE(repeats))]);
}

#define DEPTH 2

/* Anchors stay outside groups, since glibc mishandles those that repeat. */
static void add_branches(struct strbuf *pattern, int depth)
{
	for (u32 branches = 1 + below(2); branches--;) {
		if (depth == DEPTH && !below(5))
			strbuf_addc(pattern, '^');
		for (u32 pieces = below(4); pieces; pieces--)
			add_piece(pattern, depth);
		if (depth == DEPTH && !below(5))
			strbuf_addc(pattern, '$');
		if (branches)
			strbuf_addc(pattern, '|');
	}
}

static void compare_with_libc(const char *pattern)
{
	const struct regex *ours = regex_compile(&arena, pattern, &why);
	regex_t theirs;

	assert_non_null(ours);
	assert_int_equal(regcomp(&theirs, pattern, REG_EXTENDED), 0);
	for (int i = 0; i < 20; i++) {
		char subject[16];
		regmatch_t match;
		bool found;

		any_string(subject, sizeof(subject) - 1, "aaabbcX.]\xe9");
		found = !regexec(&theirs, subject, 1, &match, 0);
		if (run(ours, subject) != found ||
		    (found && (cpu.text.groups[0] != (u32)match.rm_so ||
			       cpu.text.groups[1] != (u32)match.rm_eo)))
			fail_msg("\"%s\" =~ \"%s\"", subject, pattern);
		for (size_t n = 0; found && n <= theirs.re_nsub; n++)
			assert_non_null(strstr(subject + match.rm_so, group((s64)n)));
		assert_int_equal(take_error(), SONDE_OK);
	}
	regfree(&theirs);
}

static void matches_what_libc_does(void **state)
{
	(void)state;
	start_handler(16);
	for (int i = 0; i < 3000; i++) {
		STRBUF(pattern);

		add_branches(&pattern, DEPTH);
		compare_with_libc(strbuf_str(&pattern));
		arena_deinit(&arena);
	}
}

static void remembers_groups(void **state)
{
	(void)state;
	start_handler(64);
	assert_true(run(regex_compile(&arena, "([a-z]+)=(x)?([0-9]*)(.*)", &why), "12 key=345;"));
	assert_int_equal(sonde_p_ngroups(ctx), 5);
	assert_string_equal(group(0), "key=345;");
	assert_string_equal(group(1), "key");
	assert_string_equal(group(2), "");
	assert_string_equal(group(3), "345");
	assert_string_equal(group(4), ";");
	assert_int_equal(take_error(), SONDE_OK);
	group(5);
	assert_int_equal(take_error(), SONDE_ERROR_VALUE);
	group(-1);
	assert_int_equal(take_error(), SONDE_ERROR_VALUE);
	text_reset(&cpu.text);
	group(0);
	assert_int_equal(take_error(), SONDE_ERROR_VALUE);
}

static s64 cost(const char *pattern, size_t len)
{
	STRBUF(subject);

	start_handler(65536);
	strbuf_repeat(&subject, 'a', len);
	assert_false(run(regex_compile(&arena, pattern, &why), subject.data));
	return S64_MAX - ctx->actions;
}

static void takes_linear_time(void **state)
{
	(void)state;
	assert_in_range(cost("(a|aa)*(a*)*b", 60000), 1, 101 * cost("(a|aa)*(a*)*b", 600));
}

static void stops_when_actions_run_out(void **state)
{
	(void)state;
	start_handler(64);
	ctx->actions = 100;
	assert_false(run(regex_compile(&arena, "(a?){500}", &why), "aaaaaaaaaa"));
	assert_int_equal(take_error(), SONDE_ERROR_ACTIONS);
}

static void refuses(const char *pattern, const char *cause)
{
	assert_null(regex_compile(&arena, pattern, &why));
	if (!strstr(why.cause, cause))
		fail_msg("\"%s\" lacks \"%s\"", why.cause, cause);
}

static void refuses_what_is_too_large(void **state)
{
	STRBUF(pattern);

	(void)state;
	refuses("a{1001}", "1000 for a repeat count");
	refuses("a{99999999999999999999}", "1000 for a repeat count");
	refuses("((a{1000}){1000}){1000}", "8192 items");
	strbuf_repeat(&pattern, '(', 8000);
	refuses(pattern.data, "63 groups");
	strbuf_repeat(&pattern, '(', 200);
	refuses(pattern.data, "8192 bytes");
	refuses("()()()()()()()()()()()()()()()()()()()()(a{1000}){7}", "1024 KiB");
}

static void survives_any_pattern(void **state)
{
	(void)state;
	start_handler(16);
	for (int i = 0; i < 50000; i++) {
		char text[16];
		autofree char *pattern = NULL;
		const struct regex *regex;

		any_string(text, sizeof(text) - 1, "aaab()[]{}|*+?^$.\\,-:12\xff");
		pattern = xstrdup(text);
		regex = regex_compile(&arena, pattern, &why);
		any_string(text, sizeof(text) - 1, "ab1-\xff");
		if (!regex)
			assert_true(why.cause[0] && why.remedy[0]);
		else if (run(regex, text))
			assert_non_null(strstr(text, group(0)));
		arena_deinit(&arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(matches_what_libc_does),
		cmocka_unit_test(remembers_groups),
		cmocka_unit_test(takes_linear_time),
		cmocka_unit_test(stops_when_actions_run_out),
		cmocka_unit_test(refuses_what_is_too_large),
		cmocka_unit_test(survives_any_pattern),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
