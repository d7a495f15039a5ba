// SPDX-License-Identifier: GPL-2.0
/* Shards and locks, with a thread for each CPU. */
#include "core/rig.h"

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
static s64 collected_counter, collected[N_KEYS], last_locked;

static void add(struct sonde_ctx *c)
{
	struct sonde_element *element;
	char key[16];

	snprintf(key, sizeof(key), "%u", next_key++ % N_KEYS);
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
		collected[strtol(e->slots[0].s, NULL, 10)] += e->slots[1].l;
		sum += e->slots[1].l;
	}
	if (rig.globals[ARRAY].capacity == N_KEYS)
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
	assert_in_range(rig.allocated, 0, 280 << 20);
	for (u32 i = 0; i < 10 * N_KEYS; i++)
		rig_hit(i % rig.n_cpus, ADD);
}

TEST(many_cpus_add_up_at_the_end)
{
	write_script(256, N_KEYS);
	rig_run(use_every_cpu);
	expect_all_hits(10LL * N_KEYS);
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
		RIG_TEST(a_wait_ends_even_if_the_clock_stands_still),
		RIG_TEST(too_many_skips_end_the_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
