// SPDX-License-Identifier: GPL-2.0
/* Which handlers run, and what ends a run. */
#include "core/rig.h"

#define MS 1000000ULL

/*
 * A script is a word for each site: its source (begin, end, rror or hit), a sequence number, and
 * what its handler does after noting its own number in the trace.
 */
static const char *deeds[RIG_MAX];
static char trace[256];

static void act(struct sonde_ctx *c)
{
	u32 site = c->site->handler;

	trace[strlen(trace)] = (char)('0' + site);
	switch (*deeds[site]) {
	case 'x':
		sonde_p_exit(c);
		break;
	case 'a':
		sonde_p_abort(c);
		assert_false(sonde_catch(c, NULL));
		break;
	case 'f':
		sonde_p_error(c, "100% wrong");
		break;
	case '/':
		sonde_raise(c, SONDE_ERROR_DIVISION);
		sonde_blame(c, 7);
		break;
	case 'n':
		rig_hit(0, site);
		break;
	}
}

static void hit_all_twice(void)
{
	for (u32 i = 0; i < 2 * rig.n_sites; i++)
		if (rig.sites[i % rig.n_sites].source == SONDE_SOURCE_KPROBE)
			rig_hit(0, i % rig.n_sites);
}

static void expect_trace(const char *script, const char *wanted, bool started, u64 errors)
{
	static const enum sonde_source sources[] = { ['b'] = SONDE_SOURCE_BEGIN,
						     ['e'] = SONDE_SOURCE_END,
						     ['r'] = SONDE_SOURCE_ERROR,
						     ['h'] = SONDE_SOURCE_KPROBE };

	rig.n_sites = rig.script.n_handlers = 0;
	for (const char *word = script; *word; word += strspn(word, " ")) {
		u32 site = rig_probe(sources[(u8)*word], (struct sonde_handler){ .run = act });
		char *deed;

		rig.sites[site].param[0] = strtoll(word + 1, &deed, 10);
		deeds[site] = deed;
		word = deed + strcspn(deed, " ");
	}
	memset(trace, 0, sizeof(trace));
	rig_run(hit_all_twice);
	assert_string_equal(trace, wanted);
	assert_int_equal(rig.started, started);
	assert_int_equal(rig.error_count, errors);
	assert_int_equal(rig.n_errors, errors);
}

TEST(handlers_run_in_sequence)
{
	expect_trace("e1 b2 h0 b-1 e0 b2 r0", "3152240", true, 0);
	expect_trace("b9223372036854775807 b0 b-9223372036854775808", "210", true, 0);
}

TEST(exit_and_abort_end_the_run)
{
	expect_trace("b0 h0x h0 e0x e1 r0", "0134", true, 0);
	expect_trace("b0x b1 h0 e0 r0", "03", true, 0);
	expect_trace("b0 h0a h0 e0 r0", "013", true, 0);
	expect_trace("b0a b1 e0 r0", "02", true, 0);
	expect_trace("e0a e1 r0", "01", true, 0);
}

TEST(errors_choose_the_last_handlers)
{
	expect_trace("b0 h0/ e0", "012", true, 1);
	assert_int_equal(rig.errors[0].error, SONDE_ERROR_DIVISION);
	assert_int_equal(rig.errors[0].site, 1);
	assert_int_equal(rig.errors[0].place, 7);
	assert_string_equal(rig.errors[0].message, "division by 0");
	expect_trace("b0 h0f e0", "01", true, 1);
	assert_string_equal(rig.errors[0].message, "100% wrong");
	expect_trace("b0 h0/ e0 r0/ r1", "0134", true, 2);
	expect_trace("b0/ b1 h0 e0", "03", false, 1);
	expect_trace("e0f e1/ e2 r0", "0123", true, 2);
	rig.cannot_arm = true;
	expect_trace("b0 h0 e0", "", false, 1);
}

TEST(maxerrors_lets_a_run_go_on)
{
	rig.script.limits[SONDE_MAXERRORS] = 3;
	expect_trace("b0f h0/ e0 r0", "0112", true, 3);
	expect_trace("b0f h0/ h0/ e0 r0", "01214", true, 4);
}

TEST(suppressed_errors_are_counted)
{
	rig.script.flags = SONDE_SUPPRESS_ERRORS;
	expect_trace("b0f h0/ e0 r0", "0112", true, 0);
	assert_int_equal(rig.losses[SONDE_LOST_ERRORS], 3);
}

TEST(a_hit_inside_a_handler_is_counted_but_is_no_skip)
{
	rig.script.limits[SONDE_MAXSKIPPED] = 0;
	expect_trace("h0n", "00", true, 0);
	assert_int_equal(rig.losses[SONDE_LOST_REENTRY], 2);
}

static u64 hits, cost_ns, gap_ns, slow_period, actions;

static void work(struct sonde_ctx *c)
{
	if (++hits % slow_period)
		return;
	rig.fake_ns += cost_ns;
	c->actions -= (s64)actions;
}

static void hit_near_the_end_of_the_stack(void)
{
	u32 count;
	struct sonde_hit hit = { .site = sonde_run_sites(rig.run, &count),
				 .stack_end = (unsigned long)__builtin_frame_address(0) - 2048 };

	sonde_hit(sonde_run_cpu(rig.run, 0), &hit);
	hit.stack_end -= 65536;
	sonde_hit(sonde_run_cpu(rig.run, 0), &hit);
}

TEST(a_hit_without_stack_is_skipped)
{
	hits = 0;
	slow_period = 100;
	rig_probe(SONDE_SOURCE_KPROBE, (struct sonde_handler){ .run = work });
	rig_run(hit_near_the_end_of_the_stack);
	assert_int_equal(hits, 1);
	assert_int_equal(rig.losses[SONDE_LOST_STACK], 1);
}

static void hit_for_three_seconds(void)
{
	for (u64 i = 0; hits == i && rig.fake_ns < 3000 * MS; i++) {
		rig_hit(0, 0);
		rig.fake_ns += gap_ns;
	}
}

/* One hit in each period has this cost, and the others none. */
static bool overloads(u64 cost, u64 gap, u64 period)
{
	hits = rig.clock_reads = 0;
	cost_ns = cost;
	gap_ns = gap;
	slow_period = period;
	rig.fake_ns = 1;
	rig_run(hit_for_three_seconds);
	if (rig.n_errors)
		assert_int_equal(rig.errors[0].error, SONDE_ERROR_OVERLOAD);
	return rig.n_errors;
}

TEST(overload_ends_the_run)
{
	rig_probe(SONDE_SOURCE_KPROBE, (struct sonde_handler){ .run = work });
	rig.script.limits[SONDE_STP_NO_OVERLOAD] = 0;
	actions = 0;
	assert_true(overloads(5000, 100, 1));
	assert_true(overloads(10 * MS, 1000, 1));
	assert_true(overloads(10 * MS, 1000, 2));
	assert_true(overloads(1000 * MS, 1000 * MS, 1));
	assert_int_equal(hits, 1);

	assert_false(overloads(4000, 2000, 1));
	assert_true(rig.clock_reads < hits / 16);
	/* A virtual CPU that is stopped now and then, in the middle of a hit. */
	assert_false(overloads(100 * MS, 10000, 61 * 100 + 1));

	/* The samples would always miss these. */
	actions = 5000;
	assert_true(overloads(10 * MS, 100, 61 * 10ULL));
	rig.script.flags = SONDE_SUPPRESS_TIME_LIMITS;
	assert_false(overloads(10 * MS, 1000, 1));
}

static void draw_intervals(void)
{
	const struct sonde_site site = { .param = { 100, 3 } };
	u32 seen[7] = { 0 };

	for (u32 i = 0; i < 7000; i++) {
		u64 interval = sonde_timer_interval(sonde_run_cpu(rig.run, 0), &site);

		assert_in_range(interval, 97, 103);
		seen[interval - 97]++;
	}
	for (u32 i = 0; i < ARRAY_SIZE(seen); i++)
		assert_in_range(seen[i], 850, 1150);
}

TEST(timers_vary_evenly)
{
	rig_run(draw_intervals);
	assert_true(rig.started);
}

static void check_small(struct sonde_ctx *c)
{
	(void)c;
	assert_in_range(rig.allocated, 0, 2 << 20);
}

TEST(a_script_without_probes_takes_little_memory)
{
	rig.n_cpus = 256;
	rig_run_begin(check_small);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(handlers_run_in_sequence),
		RIG_TEST(exit_and_abort_end_the_run),
		RIG_TEST(errors_choose_the_last_handlers),
		RIG_TEST(maxerrors_lets_a_run_go_on),
		RIG_TEST(suppressed_errors_are_counted),
		RIG_TEST(a_hit_inside_a_handler_is_counted_but_is_no_skip),
		RIG_TEST(a_hit_without_stack_is_skipped),
		RIG_TEST(overload_ends_the_run),
		RIG_TEST(timers_vary_evenly),
		RIG_TEST(a_script_without_probes_takes_little_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
