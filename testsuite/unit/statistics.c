// SPDX-License-Identifier: GPL-2.0
/* Statistics, gathered on several CPUs, against the list of their samples. */
#include "core/rig.h"

#define MAX_SAMPLES 400
#define LINEAR_WORDS 23

typedef __int128 s128;

enum {
	VARIANCE,
	PERCENTILES,
	LOG,
	LINEAR
};

static struct sonde_part parts[] = {
	{ .kind = SONDE_PART_VARIANCE, .n_words = SONDE_VARIANCE_WORDS },
	{ .kind = SONDE_PART_PERCENTILES, .n_words = SONDE_PERCENTILES_WORDS },
	{ .kind = SONDE_PART_HIST_LOG, .n_words = SONDE_HIST_LOG_WORDS },
	{ .kind = SONDE_PART_HIST_LINEAR, .n_words = LINEAR_WORDS },
};
static struct sonde_shape shape = { .n_parts = ARRAY_SIZE(parts), .parts = parts };

static s64 samples[MAX_SAMPLES];
static u32 n_samples;

static void add_sample(struct sonde_ctx *c, struct sonde_stat *stat, s64 value)
{
	sonde_stat_add(stat, value);
	sonde_variance_add(stat->words + parts[VARIANCE].first, value);
	sonde_hist_log_add(stat->words + parts[LOG].first, value);
	sonde_hist_linear_add(stat->words + parts[LINEAR].first, &parts[LINEAR], value);
	sonde_percentiles_add(c, stat->words + parts[PERCENTILES].first, value);
}

static s64 get(struct sonde_ctx *c, const struct sonde_stat *stat, enum sonde_extractor what)
{
	return sonde_stat_get(c, stat, &shape, what, 0);
}

static int ascending(const void *a, const void *b)
{
	return (*(const s64 *)a > *(const s64 *)b) - (*(const s64 *)a < *(const s64 *)b);
}

/* The squares of all differences add up to n * (n - 1) times the variance. */
static s64 true_variance(void)
{
	u128 pairs = (u128)n_samples * (n_samples - 1), sum = 0;

	for (u32 i = 0; i < n_samples; i++) {
		for (u32 j = 0; j < i; j++) {
			u128 difference = (u64)samples[i] - (u64)samples[j];

			if (__builtin_add_overflow(sum, difference * difference, &sum))
				return S64_MAX;
		}
	}
	return n_samples > 1 ? (s64)MIN(sum / pairs, S64_MAX) : 0;
}

static void check_extractors(struct sonde_ctx *c, const struct sonde_stat *stat)
{
	u64 sum = 0;

	for (u32 i = 0; i < n_samples; i++)
		sum += samples[i];
	assert_int_equal(get(c, stat, SONDE_COUNT), n_samples);
	assert_int_equal(get(c, stat, SONDE_SUM), sum);
	assert_int_equal(get(c, stat, SONDE_MIN), samples[0]);
	assert_int_equal(get(c, stat, SONDE_MAX), samples[n_samples - 1]);
	assert_int_equal(get(c, stat, SONDE_AVG), (s64)sum / (s64)n_samples);
	assert_int_equal(get(c, stat, SONDE_VARIANCE), true_variance());
}

static void check_percentile(struct sonde_ctx *c, const struct sonde_stat *stat, s64 rank)
{
	s64 got = sonde_stat_get(c, stat, &shape, SONDE_PERCENTILE, rank);
	u32 i = 0;
	s128 error;

	while ((s64)(i + 1) * SONDE_RANK_SCALE < rank * n_samples)
		i++;
	error = (s128)got - samples[i];
	assert_true((error < 0 ? -error : error) * 50 <= magnitude(samples[i]));
	assert_true(got >= samples[0] && got <= samples[n_samples - 1]);
	if (magnitude(samples[i]) < 64 || i == 0 || i == n_samples - 1)
		assert_int_equal(got, samples[i]);
}

static u32 log_bucket(s64 value)
{
	u32 bits = 0;

	for (u64 rest = magnitude(value); rest; rest /= 2)
		bits++;
	return value < 0 ? 64 - bits : 64 + bits;
}

static u32 linear_bucket(s64 value)
{
	u32 bucket = 0;

	while (bucket < LINEAR_WORDS - 1 &&
	       value >= parts[LINEAR].low + (s128)bucket * parts[LINEAR].step)
		bucket++;
	return bucket;
}

static void check_buckets(struct sonde_ctx *c, const struct sonde_stat *stat,
			  const struct sonde_part *part, u32 (*bucket_of)(s64 value))
{
	s64 counts[SONDE_HIST_LOG_WORDS] = { 0 };

	for (u32 i = 0; i < n_samples; i++)
		counts[bucket_of(samples[i])]++;
	for (u32 i = 0; i < part->n_words; i++)
		assert_int_equal(sonde_hist_bucket(c, stat, part, i), counts[i]);
	sonde_hist_bucket(c, stat, part, below(2) ? -1 : (s64)part->n_words);
	rig_expect_error(c, SONDE_ERROR_VALUE, "histogram index out of range");
}

static void check_stat(struct sonde_ctx *c, const struct sonde_stat *stat)
{
	check_extractors(c, stat);
	for (s64 percent = 0; percent <= 100; percent += 10)
		check_percentile(c, stat, percent * (SONDE_RANK_SCALE / 100));
	for (int i = 0; i < 10; i++)
		check_percentile(c, stat, below(SONDE_RANK_SCALE));
	check_buckets(c, stat, &parts[LOG], log_bucket);
	check_buckets(c, stat, &parts[LINEAR], linear_bucket);
}

enum {
	SCALAR,
	ARRAY
};
enum {
	ADD,
	CHECK,
	CLEAR
};

static void add_last_sample(struct sonde_ctx *c)
{
	sonde_lock(c);
	add_sample(c, rig_address(c, SCALAR), samples[n_samples - 1]);
	add_sample(c, (void *)&sonde_map_get_long(c, rig_map(c, ARRAY), 7)->slots[1],
		   samples[n_samples - 1]);
}

static void check_totals(struct sonde_ctx *c)
{
	sonde_lock(c);
	qsort(samples, n_samples, sizeof(*samples), ascending);
	check_stat(c, rig_address(c, SCALAR));
	check_stat(c, (void *)&sonde_map_find_long(rig_map(c, ARRAY), 7)->slots[1]);
}

static void clear_totals(struct sonde_ctx *c)
{
	sonde_lock(c);
	sonde_stat_clear(c, rig_address(c, SCALAR), &shape);
	sonde_map_clear(c, rig_map(c, ARRAY));
	n_samples = 0;
}

static s64 any_extreme(void)
{
	static const s64 edges[] = { S64_MIN, S64_MAX, 0, -64, 64 };

	return (s64)((u64)edges[below(ARRAY_SIZE(edges))] + below(3) - 1);
}

/* Samples of all sizes, or in a cluster anywhere, or at the edges. */
static void gather_round(void)
{
	u32 kind = below(4), count = 1 + below(below(2) ? MAX_SAMPLES : 5), shift = 24 + below(40);
	s64 centre = below(2) ? any_number() : any_extreme();

	parts[LINEAR].low = below(2) ? centre : any_number();
	parts[LINEAR].step = 1 + (s64)(rig_random() >> (6 + below(58)));
	while (n_samples < count) {
		s64 near = (s64)((u64)centre + (rig_random() >> shift));

		samples[n_samples++] = kind == 0 ? any_number() : kind == 1 ? any_extreme() : near;
		rig_hit(below(rig.n_cpus), ADD);
		if (n_samples == count || !below(200))
			rig_hit(below(rig.n_cpus), CHECK);
	}
	rig_hit(below(rig.n_cpus), CLEAR);
}

static void gather(void)
{
	for (int round = 0; round < 600; round++)
		gather_round();
}

TEST(agree_with_their_samples)
{
	static const u32 totals[] = { SCALAR, ARRAY };
	struct sonde_handler reader = { .cpu_locks = SONDE_LOCK_ALL_CPUS,
					.n_totals = 2,
					.totals = totals };

	rig.n_cpus = 3;
	rig_global((struct sonde_global){ .type = SONDE_STAT, .sharded = true, .shape = &shape });
	rig_global((struct sonde_global){
		.type = SONDE_STAT, .sharded = true, .shape = &shape, .n_keys = 1, .capacity = 1 });
	rig_probe(SONDE_SOURCE_KPROBE, (struct sonde_handler){ .run = add_last_sample,
							       .cpu_locks = SONDE_LOCK_OWN_CPU });
	reader.run = check_totals;
	rig_probe(SONDE_SOURCE_KPROBE, reader);
	reader.run = clear_totals;
	rig_probe(SONDE_SOURCE_KPROBE, reader);
	rig_run(gather);
	assert_int_equal(rig.n_errors, 0);
}

static void use_empty(struct sonde_ctx *c)
{
	const struct sonde_stat *empties[] = { NULL, rig_address(c, SCALAR) };

	for (u32 i = 0; i < ARRAY_SIZE(empties); i++) {
		assert_int_equal(get(c, empties[i], SONDE_COUNT), 0);
		assert_int_equal(get(c, empties[i], SONDE_SUM), 0);
		assert_int_equal(c->error, SONDE_OK);
		for (u32 what = SONDE_MIN; what <= SONDE_PERCENTILE; what++) {
			get(c, empties[i], what);
			rig_expect_error(c, SONDE_ERROR_VALUE, NULL);
		}
		sonde_print_stat(c, 0, "", NULL, empties[i], &shape, &parts[LOG]);
		rig_expect_error(c, SONDE_ERROR_VALUE, NULL);
	}
}

TEST(give_only_count_and_sum_when_empty)
{
	rig_global((struct sonde_global){ .type = SONDE_STAT, .shape = &shape });
	rig_run_begin(use_empty);
	assert_int_equal(rig.n_errors, 0);
}

static void check_sorted_by(struct sonde_ctx *c, const struct sonde_order *order)
{
	s64 last = order->descending ? S64_MAX : S64_MIN;
	u32 count = 0;

	sonde_map_sort(c, rig_map(c, 0), order);
	for (struct sonde_element *e = sonde_map_first(rig_map(c, 0)); e; e = e->next, count++) {
		s64 value = sonde_stat_get(c, (void *)&e->slots[1], &shape, order->by, order->rank);

		assert_true(order->descending ? value <= last : value >= last);
		last = value;
	}
	assert_int_equal(count, 50);
}

static void sort_by_each(struct sonde_ctx *c)
{
	for (u32 i = 0; i < 2000; i++)
		add_sample(c, (void *)&sonde_map_get_long(c, rig_map(c, 0), below(50))->slots[1],
			   any_number() >> 36);
	for (u32 i = 0; i < 2 * (SONDE_PERCENTILE + 1); i++)
		check_sorted_by(c, &(struct sonde_order){ .slot = 1,
							  .descending = i % 2,
							  .by = i / 2,
							  .rank = SONDE_RANK_SCALE / 10 * 9 });
}

TEST(sort_by_any_extractor)
{
	rig_global((struct sonde_global){
		.type = SONDE_STAT, .shape = &shape, .n_keys = 1, .capacity = 50 });
	rig_run_begin(sort_by_each);
	assert_int_equal(rig.n_errors, 0);
}

static void starve_percentiles(struct sonde_ctx *c)
{
	struct sonde_stat *stats[4];

	for (u32 i = 0; i < ARRAY_SIZE(stats); i++)
		stats[i] = (void *)&sonde_map_get_long(c, rig_map(c, 0), i)->slots[1];
	for (u32 i = 0; !c->error; i++)
		add_sample(c, stats[i % ARRAY_SIZE(stats)], any_number());
	rig_expect_error(c, SONDE_ERROR_MEMORY, NULL);
	for (u32 i = 0; i < ARRAY_SIZE(stats); i++)
		assert_true(sonde_stat_get(c, stats[i], &shape, SONDE_PERCENTILE, 99900000) <=
			    stats[i]->max);
}

TEST(survive_a_lack_of_memory)
{
	rig.script.limits[SONDE_STP_MAXMEMORY] = 64;
	rig_global((struct sonde_global){
		.type = SONDE_STAT, .shape = &shape, .n_keys = 1, .capacity = 50 });
	rig_run_begin(starve_percentiles);
	assert_int_equal(rig.n_errors, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(agree_with_their_samples),
		RIG_TEST(give_only_count_and_sum_when_empty),
		RIG_TEST(sort_by_any_extractor),
		RIG_TEST(survive_a_lack_of_memory),
	};

	for (u32 i = 0; i < ARRAY_SIZE(parts); i++) {
		parts[i].first = shape.n_words;
		shape.n_words += parts[i].n_words;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
