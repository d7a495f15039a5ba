// SPDX-License-Identifier: GPL-2.0
#include "console/rows/statistic.h"

#include "runtime/core/stats/scale.h"

const struct percentile percentiles[N_PERCENTILES] = {
	{ "p50", "p50", SONDE_RANK_SCALE / 100 * 50 },
	{ "p90", "p90", SONDE_RANK_SCALE / 100 * 90 },
	{ "p99", "p99", SONDE_RANK_SCALE / 100 * 99 },
	{ "p99.9", "p999", SONDE_RANK_SCALE / 1000 * 999 },
};

static void add_bucket(struct arena *arena, struct statistic *sum, struct bucket bucket)
{
	size_t at = COUNT_PASSING(i, sum->buckets.n, sum->buckets.v[i].index < bucket.index);

	if (at < sum->buckets.n && sum->buckets.v[at].index == bucket.index) {
		sum->buckets.v[at].count += bucket.count;
		return;
	}
	vec_push(arena, &sum->buckets, bucket);
	memmove(&sum->buckets.v[at + 1], &sum->buckets.v[at],
		(sum->buckets.n - 1 - at) * sizeof(bucket));
	sum->buckets.v[at] = bucket;
}

void statistic_add(struct arena *arena, struct statistic *sum, const struct statistic *more)
{
	if (!more->count)
		return;
	sum->min = sum->count ? MIN(sum->min, more->min) : more->min;
	sum->max = sum->count ? MAX(sum->max, more->max) : more->max;
	sum->count += MIN(more->count, INT64_MAX - sum->count);
	sum->sum = wrapping_add(sum->sum, more->sum);
	vec_each(bucket, &more->buckets)
		add_bucket(arena, sum, bucket);
}

void statistic_pack(const struct statistic *stat, struct strbuf *out)
{
	u32 next = 0;

	vec_each(bucket, &stat->buckets) {
		put_unsigned(out, bucket.index - next);
		put_unsigned(out, bucket.count);
		next = bucket.index + 1;
	}
}

bool statistic_unpack(struct arena *arena, struct statistic *stat, const char *bytes, size_t size,
		      u32 n_buckets)
{
	struct byte_reader reader = { .next = bytes, .end = bytes + size };

	for (u32 next = 0; reader.next < reader.end; next++) {
		u64 gap = take_unsigned(&reader), count = take_unsigned(&reader);

		if (!count || gap >= n_buckets - next)
			return false;
		next += gap;
		vec_push(arena, &stat->buckets, { next, count });
	}
	return true;
}

s64 statistic_percentile(const struct statistic *stat, s64 rank)
{
	u64 position = rank_position(rank, stat->count), seen = 0;

	vec_each(bucket, &stat->buckets) {
		seen += bucket.count;
		if (seen >= position)
			return MIN(MAX(scale_middle(bucket.index), stat->min), stat->max);
	}
	return stat->max;
}

/* Counts powers up from 0, and down from -1. A negative value mirrors its complement. */
static int power_of(s64 value)
{
	if (value < 0)
		return ~power_of(~value);
	return value ? 64 - __builtin_clzll(value) : 0;
}

static struct value_range range_of(int power)
{
	struct value_range range = {};

	if (power < 0) {
		range = range_of(~power);
		return (struct value_range){ .low = ~range.high, .high = ~range.low };
	}
	range.high = (s64)((1ULL << power) - 1);
	range.low = range.high - range.high / 2;
	return range;
}

struct value_ranges statistic_ranges(struct arena *arena, const struct statistic *stat)
{
	struct value_ranges ranges = {};
	int next = stat->buckets.n ? power_of(scale_middle(stat->buckets.v[0].index)) : 0;

	vec_each(bucket, &stat->buckets) {
		while (!ranges.n || next <= power_of(scale_middle(bucket.index)))
			vec_push(arena, &ranges, range_of(next++));
		vec_last(&ranges).count += bucket.count;
	}
	return ranges;
}
