/* SPDX-License-Identifier: GPL-2.0 */
/* The buckets of one power of two are a block, allocated when it gets its first sample. */
#include "runtime/core/globals/reserve.h"
#include "runtime/core/stats/scale.h"
#include "runtime/core/stats/stats.h"

#define USUAL_BLOCKS 12

struct block {
	u64 counts[BLOCK_BUCKETS];
};

struct percentiles {
	struct block *blocks[SCALE_BLOCKS];
};

/* Whole cache lines, since they may be a shard's. */
#define PERCENTILES_SIZE ROUND_UP(sizeof(struct percentiles), CACHE_LINE)

static struct percentiles *percentiles_in(const u64 *words)
{
	return (struct percentiles *)(unsigned long)*words;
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
	u32 bucket = scale_bucket(value);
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

/* Runs past the end only if samples were lost for want of memory. */
static s64 value_at(const struct percentiles *percentiles, u64 position)
{
	u64 seen = 0;

	for (u32 i = 0; percentiles && i < SCALE_BLOCKS; i++) {
		const struct block *block = percentiles->blocks[i];

		for (u32 j = 0; block && j < BLOCK_BUCKETS; j++) {
			seen += block->counts[j];
			if (seen >= position)
				return scale_middle(i * BLOCK_BUCKETS + j);
		}
	}
	return S64_MAX;
}

s64 sonde_percentiles_get(const struct sonde_stat *stat, const u64 *words, s64 rank)
{
	u64 position = rank_position((u64)rank, (u64)stat->count);
	s64 value;

	if (position <= 1)
		return stat->min;
	if (position >= (u64)stat->count)
		return stat->max;
	value = value_at(percentiles_in(words), position);
	return MIN(MAX(value, stat->min), stat->max);
}

/* Returns the length, and writes nothing unless there is a place for it. */
static u32 pack_number(u8 *to, u32 at, u64 number)
{
	u32 len = 0;

	do {
		if (to)
			to[at + len] = (number & 0x7f) | (number > 0x7f) << 7;
		len++;
	} while (number >>= 7);
	return len;
}

u32 sonde_percentiles_pack(const u64 *words, u8 *to)
{
	const struct percentiles *percentiles = percentiles_in(words);
	u32 size = 0, next = 0;

	for (u32 i = 0; percentiles && i < SCALE_BLOCKS; i++) {
		const struct block *block = percentiles->blocks[i];

		for (u32 j = 0; block && j < BLOCK_BUCKETS; j++) {
			if (!block->counts[j])
				continue;
			size += pack_number(to, size, i * BLOCK_BUCKETS + j - next);
			size += pack_number(to, size, block->counts[j]);
			next = i * BLOCK_BUCKETS + j + 1;
		}
	}
	return size;
}

void sonde_percentiles_release(struct pool_cache *cache, u64 *words)
{
	struct percentiles *percentiles = percentiles_in(words);

	if (!percentiles)
		return;
	*words = 0;
	interrupt_fence();
	for (u32 i = 0; i < SCALE_BLOCKS; i++)
		if (percentiles->blocks[i])
			sonde_pool_free(cache, percentiles->blocks[i], sizeof(struct block));
	sonde_pool_free(cache, percentiles, PERCENTILES_SIZE);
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
	for (u32 i = 0; shard && i < SCALE_BLOCKS; i++) {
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
	       sonde_pool_need(sizeof(struct block), count * SCALE_BLOCKS, n_caches);
}

u64 sonde_percentiles_usual_size(void)
{
	return PERCENTILES_SIZE + USUAL_BLOCKS * sizeof(struct block);
}
