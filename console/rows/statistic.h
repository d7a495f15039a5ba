/* SPDX-License-Identifier: GPL-2.0 */
/* A statistic with its buckets, so that several can be added up. */
#ifndef SONDE_CONSOLE_ROWS_STATISTIC_H
#define SONDE_CONSOLE_ROWS_STATISTIC_H

#include "console/rows/bytes.h"
#include "lib/vec.h"
#include "runtime/abi/stat.h"

struct bucket {
	u32 index;
	u64 count;
};

/* All zeroes is an empty one. */
struct statistic {
	s64 count, sum, min, max;
	/* Those in use, in order: of a printed histogram, or else of the scale of percentiles. */
	VEC(struct bucket) buckets;
};

/* As the script's own numbers do, sums wrap. */
static inline s64 wrapping_add(s64 a, s64 b)
{
	return (s64)((u64)a + (u64)b);
}

/* As @avg(), but 0 for an empty one. */
static inline s64 statistic_mean(const struct statistic *stat)
{
	return stat->count ? stat->sum / stat->count : 0;
}

void statistic_add(struct arena *arena, struct statistic *sum, const struct statistic *more);

/* The buckets as they follow a struct sonde_whole_stat. Unpacking fails for an index past a limit.
 */
void statistic_pack(const struct statistic *stat, struct strbuf *out);
bool statistic_unpack(struct arena *arena, struct statistic *stat, const char *bytes, size_t size,
		      u32 n_buckets);

/* The rest is for the scale of percentiles. */

#define N_PERCENTILES 4

/* Those that reports show. */
extern const struct percentile {
	const char *name, *key; /* for people, and for JSON */
	s64 rank;
} percentiles[N_PERCENTILES];

/* Depends only on the shares of the buckets, so it stays the same when all samples come twice. */
s64 statistic_percentile(const struct statistic *stat, s64 rank);

struct value_range {
	s64 low, high;
	u64 count;
};

struct value_ranges {
	VEC_FIELDS(struct value_range);
};

/* One for each power of two, from the first that has a sample to the last. */
struct value_ranges statistic_ranges(struct arena *arena, const struct statistic *stat);

#endif
