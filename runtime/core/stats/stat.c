/* SPDX-License-Identifier: GPL-2.0 */
/* Statistics as a whole, and the buckets of their histograms. */
#include "runtime/core/base.h"
#include "runtime/core/run/run.h"
#include "runtime/core/text/sink.h"
#include "runtime/core/stats/stats.h"

static const struct sonde_part *find_part(const struct sonde_shape *shape,
					  enum sonde_part_kind kind)
{
	for (u32 i = 0; shape && i < shape->n_parts; i++)
		if (shape->parts[i].kind == kind)
			return &shape->parts[i];
	return NULL;
}

void sonde_hist_linear_add(u64 *buckets, const struct sonde_part *part, s64 value)
{
	u64 steps;

	if (value < part->low) {
		buckets[0]++;
		return;
	}
	steps = ((u64)value - (u64)part->low) / (u64)part->step;
	buckets[MIN(steps, part->n_words - 2) + 1]++;
}

bool sonde_stat_require(struct sonde_ctx *c, const struct sonde_stat *stat)
{
	if (stat && stat->count)
		return true;
	sonde_raise(c, SONDE_ERROR_VALUE);
	return false;
}

s64 sonde_stat_value(const struct sonde_stat *stat, const struct sonde_shape *shape,
		     enum sonde_extractor what, s64 rank)
{
	const struct sonde_part *part;

	if (!stat || !stat->count)
		return 0;
	switch (what) {
	case SONDE_COUNT:
		return stat->count;
	case SONDE_SUM:
		return stat->sum;
	case SONDE_MIN:
		return stat->min;
	case SONDE_MAX:
		return stat->max;
	case SONDE_AVG:
		return stat->sum / stat->count;
	case SONDE_VARIANCE:
		part = find_part(shape, SONDE_PART_VARIANCE);
		return part ? sonde_variance_get(stat->words + part->first, (u64)stat->count) : 0;
	case SONDE_PERCENTILE:
		part = find_part(shape, SONDE_PART_PERCENTILES);
		return part ? sonde_percentiles_get(stat, stat->words + part->first, rank) : 0;
	}
	return 0;
}

s64 sonde_stat_get(struct sonde_ctx *c, const struct sonde_stat *stat,
		   const struct sonde_shape *shape, enum sonde_extractor what, s64 rank)
{
	if (what != SONDE_COUNT && what != SONDE_SUM && !sonde_stat_require(c, stat))
		return 0;
	if (what == SONDE_PERCENTILE && (rank < 0 || rank > SONDE_RANK_SCALE)) {
		sonde_fail(c, SONDE_ERROR_VALUE, "percentile rank is not from 0 to 100", NULL);
		return 0;
	}
	return sonde_stat_value(stat, shape, what, rank);
}

s64 sonde_hist_bucket(struct sonde_ctx *c, const struct sonde_stat *stat,
		      const struct sonde_part *part, s64 index)
{
	if (!sonde_stat_require(c, stat))
		return 0;
	if (index < 0 || index >= part->n_words) {
		sonde_fail(c, SONDE_ERROR_VALUE, "histogram index out of range", NULL);
		return 0;
	}
	return (s64)stat->words[part->first + index];
}

static void drain_part(struct pool_cache *cache, const struct sonde_part *part, u64 *to, u64 *from)
{
	if (part->kind == SONDE_PART_VARIANCE)
		sonde_variance_merge(to, from);
	else if (part->kind == SONDE_PART_PERCENTILES)
		sonde_percentiles_drain(cache, to, from);
	else
		for (u32 i = 0; i < part->n_words; i++)
			to[i] += from[i];
}

void sonde_stat_drain(struct pool_cache *cache, struct sonde_stat *to, struct sonde_stat *from,
		      const struct sonde_shape *shape)
{
	if (!from->count)
		return;
	to->min = to->count ? MIN(to->min, from->min) : from->min;
	to->max = to->count ? MAX(to->max, from->max) : from->max;
	to->count += from->count;
	to->sum = (s64)((u64)to->sum + (u64)from->sum);
	for (u32 i = 0; shape && i < shape->n_parts; i++) {
		const struct sonde_part *part = &shape->parts[i];

		drain_part(cache, part, to->words + part->first, from->words + part->first);
	}
	memset(from, 0, stat_size(shape));
}

void sonde_stat_release(struct pool_cache *cache, struct sonde_stat *stat,
			const struct sonde_shape *shape)
{
	const struct sonde_part *part = find_part(shape, SONDE_PART_PERCENTILES);

	if (part)
		sonde_percentiles_release(cache, stat->words + part->first);
}

void sonde_stat_clear(struct sonde_ctx *c, struct sonde_stat *stat, const struct sonde_shape *shape)
{
	sonde_stat_release(&cpu_of(c)->cache, stat, shape);
	memset(stat, 0, stat_size(shape));
}

u64 sonde_stat_need(const struct sonde_shape *shape, u64 count, u32 n_caches)
{
	if (!find_part(shape, SONDE_PART_PERCENTILES))
		return 0;
	return sonde_percentiles_need(count, n_caches);
}

u64 sonde_stat_usual_extra(const struct sonde_shape *shape)
{
	return find_part(shape, SONDE_PART_PERCENTILES) ? sonde_percentiles_usual_size() : 0;
}

void sonde_hist_sprint(struct sonde_ctx *c, char *out, const struct sonde_stat *stat,
		       const struct sonde_part *part)
{
	struct sonde_sink sink = sonde_string_open(c, out);

	if (sonde_stat_require(c, stat))
		sonde_format_hist(&sink, part, stat->words + part->first);
	sonde_string_close(c, &sink);
}
