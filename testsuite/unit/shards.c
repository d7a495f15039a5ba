// SPDX-License-Identifier: GPL-2.0
/* Shards and locks, with a thread for each CPU. */
#include "core/rig.h"
#include "runtime/core/globals/globals.h"
#include "runtime/core/globals/table.h"

#define HITS 60000
#define N_KEYS 1000

enum {
	COUNTER,
	ARRAY,
	LOCKED
};
enum {
	ADD,
	COLLECT,
	FINAL
};

static const u32 sharded[] = { COUNTER, ARRAY }, locked[] = { LOCKED };
static _Thread_local u32 next_key;
static u32 n_keys;
static s64 collected_counter, collected[N_KEYS], last_locked;

static void add(struct sonde_ctx *c)
{
	struct sonde_element *element;
	char key[16];

	snprintf(key, sizeof(key), "%u", next_key++ % n_keys);
	sonde_lock(c);
	if (c->error)
		return;
	++*(s64 *)rig_address(c, COUNTER);
	if (rig.handlers[ADD].n_locks)
		++*(s64 *)rig_address(c, LOCKED);
	element = sonde_map_get(c, rig_map(c, ARRAY), &(union sonde_value){ .s = key });
	if (element)
		element->slots[1].l++;
}

/* "Print, then delete". It must never see half of a hit. */
static void collect(struct sonde_ctx *c)
{
	s64 *counter, sum = 0;

	sonde_lock(c);
	if (c->error)
		return;
	counter = rig_address(c, COUNTER);
	for (struct sonde_element *e = sonde_map_first(rig_map(c, ARRAY)); e; e = e->next) {
		collected[strtol(e->slots[0].s, NULL, 10) % N_KEYS] += e->slots[1].l;
		sum += e->slots[1].l;
	}
	if (rig.globals[ARRAY].capacity >= n_keys)
		assert_int_equal(sum, *counter);
	collected_counter += *counter;
	last_locked = *(s64 *)rig_address(c, LOCKED);
	*counter = 0;
	sonde_map_clear(c, rig_map(c, ARRAY));
}

static void write_script(u32 n_cpus, u32 capacity)
{
	struct sonde_handler collector = {
		.run = collect, .cpu_locks = SONDE_LOCK_ALL_CPUS, .n_totals = 2, .totals = sharded
	};

	rig.n_cpus = n_cpus;
	rig_global((struct sonde_global){ .sharded = true });
	rig_global((struct sonde_global){
		.sharded = true, .n_keys = 1, .string_keys = 1, .capacity = capacity });
	rig_global((struct sonde_global){ 0 });
	rig_probe(SONDE_SOURCE_KPROBE,
		  (struct sonde_handler){ .run = add, .cpu_locks = SONDE_LOCK_OWN_CPU });
	rig_probe(SONDE_SOURCE_KPROBE, collector);
	collector.cpu_locks = SONDE_LOCK_NO_CPU;
	rig_probe(SONDE_SOURCE_END, collector);
	n_keys = N_KEYS;
	next_key = collected_counter = 0;
	memset(collected, 0, sizeof(collected));
}

static void hit_often(u32 cpu)
{
	for (u32 i = 0; i < HITS; i++)
		rig_hit(cpu, ADD);
}

static void collect_once(void)
{
	rig_hit(0, COLLECT);
}

static void race(void)
{
	rig_on_other_cpus(hit_often, collect_once);
}

static void expect_all_hits(s64 hits)
{
	assert_int_equal(rig.n_errors, 0);
	assert_int_equal(collected_counter, hits);
	for (u32 i = 0; i < N_KEYS; i++)
		assert_int_equal(collected[i], hits / N_KEYS);
}

TEST(print_then_delete_adds_up)
{
	write_script(4, N_KEYS);
	rig_run(race);
	expect_all_hits(3LL * HITS);
}

TEST(a_locked_global_counts_exactly)
{
	write_script(4, N_KEYS);
	rig.handlers[ADD].n_locks = rig.handlers[COLLECT].n_locks = 1;
	rig.handlers[ADD].locks = rig.handlers[COLLECT].locks = locked;
	rig_run(race);
	expect_all_hits(3LL * HITS);
	assert_int_equal(last_locked, 3 * HITS);
}

static void free_on_another_cpu(void)
{
	for (u32 round = 0; round < 200; round++) {
		for (u32 i = 0; i < N_KEYS; i++)
			rig_hit(round % rig.n_cpus, ADD);
		rig_hit(below(rig.n_cpus), COLLECT);
	}
}

TEST(memory_that_one_cpu_frees_serves_all)
{
	write_script(8, N_KEYS);
	rig.script.limits[SONDE_STP_MAXMEMORY] = 192;
	rig_run(free_on_another_cpu);
	expect_all_hits(200LL * N_KEYS);
}

static void fill_each_shard(void)
{
	for (u32 i = 0; i < 10 * rig.n_cpus; i++)
		rig_hit(i / 10, ADD);
	rig_hit(0, COLLECT);
}

TEST(what_does_not_fit_in_the_total_is_counted)
{
	write_script(3, 12);
	rig_run(fill_each_shard);
	assert_int_equal(collected_counter, 30);
	for (u32 i = 0; i < 30; i++)
		assert_int_equal(collected[i], i < 12);
	assert_int_equal(rig.losses[SONDE_LOST_ELEMENTS], 18);
	assert_int_equal(rig.n_errors, 1);
	assert_int_equal(rig.errors[0].error, SONDE_ERROR_ARRAY_FULL);
	assert_int_equal(rig.errors[0].global, ARRAY);
}

static void use_every_cpu(void)
{
	assert_in_range(rig.allocated, 0, 220 << 20);
	for (u32 i = 0; i < 10 * N_KEYS; i++)
		rig_hit(i % rig.n_cpus, ADD);
}

TEST(many_cpus_add_up_at_the_end)
{
	write_script(256, N_KEYS);
	rig_run(use_every_cpu);
	expect_all_hits(10LL * N_KEYS);
}

static void write_large_script(u32 n_cpus)
{
	write_script(n_cpus, 20 * N_KEYS);
	n_keys = 20 * N_KEYS;
}

static void collect_in_steps(void)
{
	u32 count;
	const struct sonde_site *site = sonde_run_sites(rig.run, &count) + COLLECT;

	while (!sonde_hit_is_ready(sonde_run_cpu(rig.run, 0), site))
		;
	collect_once();
	rig_maintain();
}

static void race_with_steps(void)
{
	rig_on_other_cpus(hit_often, collect_in_steps);
}

TEST(steps_lose_nothing)
{
	write_large_script(4);
	rig.script.limits[SONDE_STP_RESERVE] = 16384;
	rig_run(race_with_steps);
	expect_all_hits(3LL * HITS);
}

static u32 count_in_shards(void)
{
	u32 count = 0;

	for (u32 cpu = 0; cpu < rig.n_cpus; cpu++)
		count += sonde_global_shard(sonde_run_cpu(rig.run, cpu), ARRAY)->count;
	return count;
}

static void give_each_cpu_every_key(void)
{
	for (u32 i = 0; i < rig.n_cpus * n_keys; i++) {
		rig_hit(i / n_keys, ADD);
		if (i % 100 == 0)
			rig_maintain();
	}
}

/* Between two steps, the CPUs add more keys than a step moves. */
static void outrun_the_steps(void)
{
	u32 count, steps = 0;
	const struct sonde_site *site = sonde_run_sites(rig.run, &count) + COLLECT;
	const struct sonde_map *total = sonde_global_map(rig.run, ARRAY);
	u64 in_use;

	give_each_cpu_every_key();
	for (count = count_in_shards(); !sonde_hit_is_ready(sonde_run_cpu(rig.run, 0), site);) {
		assert_in_range(count - count_in_shards(), 1, total->step);
		assert_in_range(++steps, 1, 1000);
		for (u32 i = 0; i < N_KEYS; i++)
			rig_hit(below(rig.n_cpus), ADD);
		count = count_in_shards();
	}
	assert_in_range(count_in_shards(), 0, 4 * total->step);

	in_use = rig.run->pool.in_use;
	collect_once();
	assert_true(rig.run->pool.in_use > in_use / 2);
	rig_maintain();
	assert_true(rig.run->pool.in_use < in_use / 10);
	expect_all_hits((s64)rig.n_cpus * n_keys + (s64)steps * N_KEYS);
}

TEST(no_step_is_long_and_the_steps_end)
{
	write_large_script(4);
	rig_run(outrun_the_steps);
}

/* One copy of the keys takes 1.7 MiB. */
TEST(as_many_keys_fit_from_many_cpus)
{
	write_large_script(40);
	rig.script.limits[SONDE_STP_MAXMEMORY] = 2048;
	rig_run(give_each_cpu_every_key);
	expect_all_hits(40LL * n_keys);
}

TEST(shards_make_room_on_a_full_machine)
{
	write_large_script(20);
	rig.ring_size = 1;
	rig.machine_size = 28 << 20;
	rig_run(give_each_cpu_every_key);
	expect_all_hits(20LL * n_keys);
}

static void bring_a_cpu_online(void)
{
	assert_in_range(rig.allocated, 0, 16 << 20);
	rig_hit(100, ADD);
	assert_true(sonde_run_add_cpu(rig.run, 100));
	for (u32 i = 0; i < N_KEYS; i++)
		rig_hit(100, ADD);
	collect_once();
}

TEST(a_cpu_counts_once_it_is_added)
{
	write_script(128, N_KEYS);
	rig.n_offline = 126;
	rig_run(bring_a_cpu_online);
	expect_all_hits(N_KEYS);
	assert_int_equal(rig.losses[SONDE_LOST_REENTRY], 1);
}

static void flood_without_maintenance(void)
{
	for (u32 i = 0; i < n_keys; i++)
		rig_hit(0, ADD);
}

TEST(a_reserve_that_runs_dry_ends_the_run)
{
	write_large_script(2);
	rig.script.limits[SONDE_STP_RESERVE] = 512;
	rig.globals[ARRAY].capacity--;
	rig_run(flood_without_maintenance);
	assert_int_equal(rig.n_errors, 1);
	assert_int_equal(rig.errors[0].error, SONDE_ERROR_RESERVE);
}

TEST(a_large_reserve_is_refused_on_a_small_machine)
{
	write_large_script(20);
	rig.script.limits[SONDE_STP_RESERVE] = 16384;
	rig.ring_size = 1;
	rig.machine_size = 12 << 20;
	rig_run(NULL);
	assert_int_equal(rig.n_errors, 1);
	assert_non_null(strstr(rig.errors[0].message, "not enough memory"));
}

TEST(an_array_that_bursts_needs_no_maintenance)
{
	write_large_script(2);
	rig.script.limits[SONDE_STP_RESERVE] = 512;
	rig.globals[ARRAY].bursts = true;
	rig_run(flood_without_maintenance);
	expect_all_hits(n_keys);
}

static void let_time_pass(void)
{
	rig.fake_ns += 1000000;
}

/* Holds CPU 2's lock while CPU 0 wants them all. */
static void add_slowly(struct sonde_ctx *c)
{
	add(c);
	collect_once();
}

static void block_collector(void)
{
	for (u32 i = 0; i < 5; i++) {
		rig_hit(2, FINAL + 1);
		rig_hit(1, ADD);
	}
}

static void check_skips(s64 hits, u64 skips)
{
	write_script(3, N_KEYS);
	rig_probe(SONDE_SOURCE_KPROBE,
		  (struct sonde_handler){ .run = add_slowly, .cpu_locks = SONDE_LOCK_OWN_CPU });
	rig.fake_ns = 1;
	rig.script.limits[SONDE_MAXTRYLOCK] = 1;
	rig_run(block_collector);
	assert_int_equal(collected_counter, hits);
	assert_int_equal(rig.losses[SONDE_LOST_LOCK], skips);
}

TEST(a_wait_ends_even_if_the_clock_stands_still)
{
	check_skips(10, 5);
	assert_int_equal(rig.n_errors, 0);
}

TEST(too_many_skips_end_the_run)
{
	rig.on_clock = let_time_pass;
	rig.script.limits[SONDE_MAXSKIPPED] = 2;
	check_skips(5, 3);
	assert_int_equal(rig.n_errors, 1);
	assert_int_equal(rig.errors[0].error, SONDE_ERROR_TOO_MANY_SKIPPED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(print_then_delete_adds_up),
		RIG_TEST(a_locked_global_counts_exactly),
		RIG_TEST(memory_that_one_cpu_frees_serves_all),
		RIG_TEST(what_does_not_fit_in_the_total_is_counted),
		RIG_TEST(many_cpus_add_up_at_the_end),
		RIG_TEST(steps_lose_nothing),
		RIG_TEST(no_step_is_long_and_the_steps_end),
		RIG_TEST(as_many_keys_fit_from_many_cpus),
		RIG_TEST(shards_make_room_on_a_full_machine),
		RIG_TEST(a_cpu_counts_once_it_is_added),
		RIG_TEST(a_reserve_that_runs_dry_ends_the_run),
		RIG_TEST(a_large_reserve_is_refused_on_a_small_machine),
		RIG_TEST(an_array_that_bursts_needs_no_maintenance),
		RIG_TEST(a_wait_ends_even_if_the_clock_stands_still),
		RIG_TEST(too_many_skips_end_the_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
