/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Percentiles, from a histogram with 32 buckets for each power of two. The middle of a bucket is
 * within 1/64 of all that it counts, and from -64 to 63 each value has a bucket of its own. The
 * buckets of one power are a block, allocated when it gets its first sample.
 */
#include "reserve.h"
#include "stats.h"

#define BLOCK_BITS 5
#define BLOCK_BUCKETS (1U << BLOCK_BITS)
#define BLOCKS_PER_SIGN (64 - BLOCK_BITS)
#define N_BLOCKS (2 * BLOCKS_PER_SIGN)
#define USUAL_BLOCKS 12
#define ZERO_BUCKET (BLOCKS_PER_SIGN * BLOCK_BUCKETS)

struct block {
	u64 counts[BLOCK_BUCKETS];
};

struct percentiles {
	struct block *blocks[N_BLOCKS];
};

/* Whole cache lines, since they may be a shard's. */
#define PERCENTILES_SIZE ROUND_UP(sizeof(struct percentiles), CACHE_LINE)

static struct percentiles *percentiles_in(const u64 *words)
{
	return (struct percentiles *)(unsigned long)*words;
}

/* Buckets ascend with their values. A negative value mirrors its complement. */
static u32 bucket_of(s64 value)
{
	u64 bits = value < 0 ? ~(u64)value : (u64)value;
	u32 shift = bit_length(bits | BLOCK_BUCKETS) - BLOCK_BITS - 1;
	u32 distance = shift * BLOCK_BUCKETS + (u32)(bits >> shift);

	return value < 0 ? ZERO_BUCKET - 1 - distance : ZERO_BUCKET + distance;
}

static s64 middle_of(u32 bucket)
{
	bool negative = bucket < ZERO_BUCKET;
	u32 distance = negative ? ZERO_BUCKET - 1 - bucket : bucket - ZERO_BUCKET;
	u32 shift = distance < BLOCK_BUCKETS ? 0 : distance / BLOCK_BUCKETS - 1;
	u64 bits = ((u64)(distance - shift * BLOCK_BUCKETS) << shift) + ((1ULL << shift) >> 1);

	return (s64)(negative ? ~bits : bits);
}

static OUT_OF_LINE void *alloc_zeroed(struct sonde_ctx *c, u32 size)
{
	void *memory = sonde_alloc(cpu_of(c), size);

	if (memory)
		return memset(memory, 0, size);
	sonde_raise(c, cpu_of(c)->shortage);
	return NULL;
}

void sonde_percentiles_add(struct sonde_ctx *c, u64 *words, s64 value)
{
	u32 bucket = bucket_of(value);
	struct block **block;

	if (unlikely(!*words)) {
		*words = (unsigned long)alloc_zeroed(c, PERCENTILES_SIZE);
		if (!*words)
			return;
	}
	block = &percentiles_in(words)->blocks[bucket / BLOCK_BUCKETS];
	if (unlikely(!*block)) {
		*block = alloc_zeroed(c, sizeof(**block));
		if (!*block)
			return;
	}
	(*block)->counts[bucket % BLOCK_BUCKETS]++;
}

/* The position, from 1, of the sample with this rank: rank * count / scale, rounded up. */
static u64 position_of(u64 rank, u64 count)
{
	return count / SONDE_RANK_SCALE * rank +
	       (count % SONDE_RANK_SCALE * rank + SONDE_RANK_SCALE - 1) / SONDE_RANK_SCALE;
}

/* Runs past the end only if samples were lost for want of memory. */
static s64 value_at(const struct percentiles *percentiles, u64 position)
{
	u64 seen = 0;

	for (u32 i = 0; percentiles && i < N_BLOCKS; i++) {
		const struct block *block = percentiles->blocks[i];

		for (u32 j = 0; block && j < BLOCK_BUCKETS; j++) {
			seen += block->counts[j];
			if (seen >= position)
				return middle_of(i * BLOCK_BUCKETS + j);
		}
	}
	return S64_MAX;
}

s64 sonde_percentiles_get(const struct sonde_stat *stat, const u64 *words, s64 rank)
{
	u64 position = position_of((u64)rank, (u64)stat->count);
	s64 value;

	if (position <= 1)
		return stat->min;
	if (position >= (u64)stat->count)
		return stat->max;
	value = value_at(percentiles_in(words), position);
	return MIN(MAX(value, stat->min), stat->max);
}

void sonde_percentiles_release(struct pool_cache *cache, u64 *words)
{
	struct percentiles *percentiles = percentiles_in(words);

	if (!percentiles)
		return;
	for (u32 i = 0; i < N_BLOCKS; i++)
		if (percentiles->blocks[i])
			sonde_pool_free(cache, percentiles->blocks[i], sizeof(struct block));
	sonde_pool_free(cache, percentiles, PERCENTILES_SIZE);
	*words = 0;
}

/* What the total lacks it takes over, so that this needs no memory. */
void sonde_percentiles_drain(struct pool_cache *cache, u64 *to, u64 *from)
{
	struct percentiles *total = percentiles_in(to), *shard = percentiles_in(from);

	if (!total) {
		*to = *from;
		*from = 0;
		return;
	}
	for (u32 i = 0; shard && i < N_BLOCKS; i++) {
		if (!total->blocks[i]) {
			total->blocks[i] = shard->blocks[i];
			shard->blocks[i] = NULL;
		}
		for (u32 j = 0; shard->blocks[i] && j < BLOCK_BUCKETS; j++)
			total->blocks[i]->counts[j] += shard->blocks[i]->counts[j];
	}
	sonde_percentiles_release(cache, from);
}

u64 sonde_percentiles_need(u64 count, u32 n_caches)
{
	return sonde_pool_need(PERCENTILES_SIZE, count, n_caches) +
	       sonde_pool_need(sizeof(struct block), count * N_BLOCKS, n_caches);
}

u64 sonde_percentiles_usual_size(void)
{
	return PERCENTILES_SIZE + USUAL_BLOCKS * sizeof(struct block);
}
