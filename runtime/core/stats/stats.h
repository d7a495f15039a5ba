/* SPDX-License-Identifier: GPL-2.0 */
/* Statistics and their parts, as the rest of core sees them. */
#ifndef SONDE_CORE_STATS_STATS_H
#define SONDE_CORE_STATS_STATS_H

#include "runtime/core/globals/pool.h"
#include "runtime/abi/stat.h"

/* A statistic without parts may have no shape. */
static inline u32 stat_size(const struct sonde_shape *shape)
{
	return sizeof(struct sonde_stat) + (shape ? shape->n_words : 0) * sizeof(u64);
}

/* Returns whether a statistic has samples, and fails if not. */
bool sonde_stat_require(struct sonde_ctx *c, const struct sonde_stat *stat);
/* Like sonde_stat_get(), but gives 0 for an empty statistic. */
s64 sonde_stat_value(const struct sonde_stat *stat, const struct sonde_shape *shape,
		     enum sonde_extractor what, s64 rank);
/* Moves all samples of from into to. */
void sonde_stat_drain(struct pool_cache *cache, struct sonde_stat *to, struct sonde_stat *from,
		      const struct sonde_shape *shape);
/* Frees what a statistic has taken from the pool. */
void sonde_stat_release(struct pool_cache *cache, struct sonde_stat *stat,
			const struct sonde_shape *shape);
/* The most that count statistics could take from the pool. */
u64 sonde_stat_need(const struct sonde_shape *shape, u64 count, u32 n_caches);
/* About what one statistic takes from the pool as a rule. */
u64 sonde_stat_usual_extra(const struct sonde_shape *shape);

s64 sonde_variance_get(const u64 *words, u64 count);
void sonde_variance_merge(u64 *to, const u64 *from);

s64 sonde_percentiles_get(const struct sonde_stat *stat, const u64 *words, s64 rank);
/* Writes what follows a struct sonde_whole_stat, unless to is NULL, and returns its size. */
u32 sonde_percentiles_pack(const u64 *words, u8 *to);
void sonde_percentiles_drain(struct pool_cache *cache, u64 *to, u64 *from);
void sonde_percentiles_release(struct pool_cache *cache, u64 *words);
u64 sonde_percentiles_need(u64 count, u32 n_caches);
u64 sonde_percentiles_usual_size(void);

#endif
