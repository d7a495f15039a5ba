// SPDX-License-Identifier: GPL-2.0
/* A process keeps its entries in use until it ends, so each step here is a child process. */
#include "lib/cache.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "lib/file.h"
#include "lib/scratch.h"
#include "lib/subprocess.h"

#define KIB ((off_t)1024)
#define MIB (1024 * KIB)

enum outcome {
	HIT,
	FILLED,
	FAILED
};

/* What a child asks of the cache. */
struct request {
	const char *name;
	off_t size;
	int signal; /* raised while filling */
	bool fails, slow, lookup, stays;
	bool filled;
};

static struct arena arena;
static char home[64];

static const char *at_home(const char *name)
{
	return arena_printf(&arena, "%s/%s", home, name);
}

static int fill(const char *folder, void *context, struct failure *why)
{
	struct request *request = context;
	const char *path = arena_printf(&arena, "%s/file", folder);

	request->filled = true;
	if (file_exists(path) || file_write(path, "", 0, 0600) || truncate(path, request->size))
		abort();
	if (request->signal)
		raise(request->signal);
	if (request->slow)
		usleep(50000);
	failure_set(why, "asked to fail");
	return request->fails ? -1 : 0;
}

static pid_t fork_cleanly(void)
{
	fflush(NULL);
	return fork();
}

static pid_t start(struct request request)
{
	pid_t pid = fork_cleanly();
	struct cache_key *key;
	struct failure why;

	if (pid)
		return pid;
	signal(SIGTERM, SIG_DFL);
	key = cache_key_create(&arena, "test");
	cache_key_add_string(key, request.name);
	if (!cache_get(key, request.lookup ? NULL : fill, &request, &why))
		_exit(FAILED);
	if (request.stays)
		raise(SIGSTOP);
	_exit(request.filled ? FILLED : HIT);
}

#define get(...) subprocess_wait(start((struct request){ __VA_ARGS__ }))
#define is_cached(wanted) (get(.name = wanted, .lookup = true) == HIT)

static struct cache_info inspect(void)
{
	struct cache_info info;
	struct failure why;

	assert_int_equal(cache_inspect(&arena, &info, &why), 0);
	return info;
}

static uint32_t count_files(const char *folder)
{
	struct strings names = {};

	assert_int_equal(folder_list(&arena, at_home(folder), &names), 0);
	return names.n;
}

/* The clock behind file times moves in ticks. */
static void let_time_pass(void)
{
	usleep(15000);
}

static void test_keys_keep_their_parts_apart(void **state __maybe_unused)
{
	struct cache_key *a = cache_key_create(&arena, "k"), *b = cache_key_create(&arena, "k");

	assert_string_equal(cache_key_digest(a), cache_key_digest(b));
	cache_key_add(a, "ab", 2);
	cache_key_add(a, "c", 1);
	cache_key_add(b, "a", 1);
	cache_key_add(b, "bc", 2);
	assert_string_not_equal(cache_key_digest(a), cache_key_digest(b));
}

static void test_one_of_many_runs_fills(void **state __maybe_unused)
{
	pid_t runs[8];
	int fills = 0;

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++)
		runs[i] = start((struct request){ .name = "a", .slow = true });
	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		int outcome = subprocess_wait(runs[i]);

		assert_in_range(outcome, HIT, FILLED);
		fills += outcome == FILLED;
	}
	assert_int_equal(fills, 1);
}

static void test_unfinished_entries_do_not_count(void **state __maybe_unused)
{
	assert_int_equal(get(.name = "a", .fails = true), FAILED);
	assert_int_equal(count_files("cache"), 0);
	assert_int_equal(get(.name = "a", .size = MIB, .signal = SIGTERM), 128 + SIGTERM);
	assert_true(inspect().size < MIB);
	assert_int_equal(get(.name = "a", .signal = SIGKILL), 128 + SIGKILL);
	assert_false(is_cached("a"));
	assert_int_equal(get(.name = "a"), FILLED);
	assert_int_equal(get(.name = "a"), HIT);
}

static void test_damaged_entry_is_filled_again(void **state __maybe_unused)
{
	assert_int_equal(get(.name = "a", .size = KIB), FILLED);
	assert_int_equal(truncate(arena_printf(&arena, "%s/file", inspect().entries.v[0]), 0), 0);
	assert_int_equal(get(.name = "a", .size = KIB), FILLED);
}

static void test_least_recently_used_goes_first(void **state __maybe_unused)
{
	assert_int_equal(get(.name = "a", .size = 24 * MIB), FILLED);
	let_time_pass();
	assert_int_equal(get(.name = "b", .size = 24 * MIB), FILLED);
	let_time_pass();
	assert_true(is_cached("a"));
	assert_int_equal(file_write(at_home("cache/not-ours"), "", 0, 0600), 0);
	assert_int_equal(get(.name = "c", .size = 24 * MIB), FILLED);
	assert_false(is_cached("b"));
	assert_true(is_cached("a") && is_cached("c"));
	assert_true(file_exists(at_home("cache/not-ours")));
}

static void test_small_entries_leave_large_ones_alone(void **state __maybe_unused)
{
	assert_int_equal(get(.name = "kernel", .size = 50 * MIB), FILLED);
	for (int i = 0; i < 60; i++) {
		assert_int_equal(get(.name = arena_printf(&arena, "%d", i), .size = 500 * KIB),
				 FILLED);
		assert_true(inspect().size <= inspect().bound);
	}
	assert_true(is_cached("kernel") && is_cached("59"));
	assert_false(is_cached("0"));
}

static void test_entry_in_use_stays(void **state __maybe_unused)
{
	pid_t user = start((struct request){ .name = "a", .size = 40 * MIB, .stays = true });

	assert_int_equal(waitpid(user, NULL, WUNTRACED), user);
	assert_int_equal(get(.name = "b", .size = 40 * MIB), FILLED);
	assert_true(is_cached("a"));
	kill(user, SIGKILL);
	subprocess_wait(user);
	assert_int_equal(get(.name = "c", .size = 40 * MIB), FILLED);
	assert_false(is_cached("a"));
}

/* Makes a scratch folder in a child, which then gets the signal, if any, and exits. */
static pid_t use_scratch(int number)
{
	pid_t pid = fork_cleanly(), child;
	struct failure why;
	const char *folder;

	if (pid)
		return pid;
	signal(SIGINT, SIG_DFL);
	folder = scratch_create(&arena, &why);
	if (!folder || folder_create(arena_printf(&arena, "%s/a/b", folder), 0700))
		abort();
	child = fork_cleanly();
	if (!child)
		exit(0);
	if (subprocess_wait(child) || !is_folder(folder))
		abort();
	raise(number);
	exit(0);
}

static void test_scratch_ends_with_its_maker(void **state __maybe_unused)
{
	static const int signals[] = { 0, SIGINT, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		assert_int_equal(subprocess_wait(use_scratch(signals[i])),
				 signals[i] ? 128 + signals[i] : 0);
		assert_int_equal(count_files("tmp"), 0);
	}
}

static void test_later_run_removes_only_abandoned_scratch(void **state __maybe_unused)
{
	pid_t stopped = use_scratch(SIGSTOP);

	assert_int_equal(waitpid(stopped, NULL, WUNTRACED), stopped);
	assert_int_equal(subprocess_wait(use_scratch(0)), 0);
	assert_int_equal(count_files("tmp"), 1);
	kill(stopped, SIGKILL);
	subprocess_wait(stopped);
	assert_int_equal(count_files("tmp"), 1);
	assert_int_equal(subprocess_wait(use_scratch(0)), 0);
	assert_int_equal(count_files("tmp"), 0);
}

static int make_home(void **state __maybe_unused)
{
	snprintf(home, sizeof(home), "/tmp/sonde-test-XXXXXX");
	if (!mkdtemp(home) || mkdir(at_home("tmp"), 0700))
		return -1;
	setenv("SONDE_CACHE", at_home("cache"), 1);
	setenv("SONDE_CACHE_SIZE", "64M", 1);
	return setenv("TMPDIR", at_home("tmp"), 1);
}

static int remove_home(void **state __maybe_unused)
{
	return tree_remove(home);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, make_home, remove_home)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_keys_keep_their_parts_apart),
		TEST(test_one_of_many_runs_fills),
		TEST(test_unfinished_entries_do_not_count),
		TEST(test_damaged_entry_is_filled_again),
		TEST(test_least_recently_used_goes_first),
		TEST(test_small_entries_leave_large_ones_alone),
		TEST(test_entry_in_use_stays),
		TEST(test_scratch_ends_with_its_maker),
		TEST(test_later_run_removes_only_abandoned_scratch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
