/* SPDX-License-Identifier: GPL-2.0 */
/* Statistics: what `<<<` adds to. Each keeps only what the script asks of it. */
#ifndef SONDE_ABI_STAT_H
#define SONDE_ABI_STAT_H

#include "types.h"

/* All zeroes is an empty statistic. */
struct sonde_stat {
	s64 count, sum, min, max;
	u64 words[]; /* the parts, where its shape puts them */
};

enum sonde_part_kind {
	SONDE_PART_VARIANCE,
	SONDE_PART_PERCENTILES,
	SONDE_PART_HIST_LOG,
	SONDE_PART_HIST_LINEAR,
};

#define SONDE_VARIANCE_WORDS 5
#define SONDE_PERCENTILES_WORDS 1
#define SONDE_HIST_LOG_WORDS 128
#define SONDE_HIST_LINEAR_MAX_WORDS 4096

/* A histogram's words are its buckets. A linear one has (high - low) / step + 3. */
struct sonde_part {
	u32 kind;
	u32 first, n_words;
	u32 unused;
	s64 low, high, step;
};

struct sonde_shape {
	u32 n_words, n_parts;
	const struct sonde_part *parts;
};

enum sonde_extractor {
	SONDE_COUNT,
	SONDE_SUM,
	SONDE_MIN,
	SONDE_MAX,
	SONDE_AVG,
	SONDE_VARIANCE,
	SONDE_PERCENTILE,
};

/* A percentile's rank is in parts of this: 99.9 is 99900000. */
#define SONDE_RANK_SCALE 100000000

/* A sample is added by this, then by one call below for each part. */
static inline void sonde_stat_add(struct sonde_stat *stat, s64 value)
{
	if (!stat->count++)
		stat->min = stat->max = value;
	else if (value < stat->min)
		stat->min = value;
	else if (value > stat->max)
		stat->max = value;
	stat->sum = (s64)((u64)stat->sum + (u64)value);
}

/* Bucket 64 holds zero; 64 + n and 64 - n hold the magnitudes of n bits. */
static inline void sonde_hist_log_add(u64 *buckets, s64 value)
{
	if (value > 0)
		buckets[128 - __builtin_clzll((u64)value)]++;
	else
		buckets[value ? __builtin_clzll(-(u64)value) : 64]++;
}

void sonde_hist_linear_add(u64 *buckets, const struct sonde_part *part, s64 value);
void sonde_variance_add(u64 *words, s64 value);
/* Fails when memory runs out. */
void sonde_percentiles_add(struct sonde_ctx *c, u64 *words, s64 value);

/*
 * In the rest, a NULL statistic is an empty one. Only SONDE_COUNT and SONDE_SUM can be had from an
 * empty statistic; all else fails.
 */
s64 sonde_stat_get(struct sonde_ctx *c, const struct sonde_stat *stat,
		   const struct sonde_shape *shape, enum sonde_extractor what, s64 rank);
s64 sonde_hist_bucket(struct sonde_ctx *c, const struct sonde_stat *stat,
		      const struct sonde_part *part, s64 index);
/* Draws a histogram into a string. */
void sonde_hist_sprint(struct sonde_ctx *c, char *out, const struct sonde_stat *stat,
		       const struct sonde_part *part);

/* Empties a statistic that is not an array's element. */
void sonde_stat_clear(struct sonde_ctx *c, struct sonde_stat *stat,
		      const struct sonde_shape *shape);

#endif
