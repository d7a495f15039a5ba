/* SPDX-License-Identifier: GPL-2.0 */
#include "pool.h"

#define GRAIN 16
#define BATCH_BYTES 2048

/* Sizes go up by GRAIN to 128, and from there in four steps to each power of two. */
static u32 class_of(u32 size)
{
	u32 shift = bit_length((size - 1) | 4 * GRAIN) - 3;

	return (shift - 4) * 4 + ((size - 1) >> shift);
}

static u64 class_size(u32 size_class)
{
	if (size_class < 4)
		return (u64)(size_class + 1) * GRAIN;
	return (u64)(size_class % 4 + 5) << (size_class / 4 + 3);
}

/* The blocks in a batch, which together are whole cache lines. */
static u32 batch_count(u32 size_class)
{
	u64 size = class_size(size_class);
	u32 count = size < BATCH_BYTES ? BATCH_BYTES / (u32)size : 1;

	return size % CACHE_LINE ? ROUND_UP(count, CACHE_LINE / GRAIN) : count;
}

static bool lock_pool(struct pool *pool)
{
	struct patience patience = { .ns = pool->patience_ns };

	return lock_take(&pool->lock, &patience);
}

static void push(struct free_list *list, void *memory)
{
	struct free_block *block = memory;

	block->next = list->first;
	list->first = block;
	list->count++;
}

static void cut_batch(struct pool *pool, struct free_list *list, u32 size_class)
{
	u64 size = class_size(size_class);
	u64 count = MIN(batch_count(size_class), (pool->size - pool->used) / size);

	for (u64 i = count; i--;)
		push(list, pool->memory + pool->used + i * size);
	pool->used += ROUND_UP(count * size, CACHE_LINE);
}

static OUT_OF_LINE bool refill(struct pool *pool, struct free_list *list, u32 size_class)
{
	if (!lock_pool(pool))
		return false;
	list->first = pool->batches[size_class];
	if (list->first) {
		list->count = batch_count(size_class);
		pool->batches[size_class] = list->first->next_batch;
	} else {
		cut_batch(pool, list, size_class);
	}
	lock_release(&pool->lock);
	return list->count > 0;
}

static OUT_OF_LINE void return_batch(struct pool *pool, struct free_list *list, u32 size_class)
{
	struct free_block *first = list->first, *last = first;
	u32 count = batch_count(size_class);

	for (u32 i = 1; i < count; i++)
		last = last->next;
	if (!lock_pool(pool))
		return;
	list->first = last->next;
	list->count -= count;
	last->next = NULL;
	first->next_batch = pool->batches[size_class];
	pool->batches[size_class] = first;
	lock_release(&pool->lock);
}

void *sonde_pool_alloc(struct pool_cache *cache, u32 size)
{
	u32 size_class = class_of(size);
	struct free_list *list = &cache->lists[size_class];
	struct free_block *block;

	if (!list->first && !refill(cache->pool, list, size_class))
		return NULL;
	block = list->first;
	list->first = block->next;
	list->count--;
	return block;
}

void sonde_pool_free(struct pool_cache *cache, void *block, u32 size)
{
	u32 size_class = class_of(size);
	struct free_list *list = &cache->lists[size_class];

	push(list, block);
	if (list->count >= 2 * batch_count(size_class))
		return_batch(cache->pool, list, size_class);
}

static u64 class_need(u32 size_class, u64 count, u32 n_caches)
{
	return (count + 2ULL * batch_count(size_class) * n_caches) * class_size(size_class);
}

u64 sonde_pool_need(u32 size, u64 count, u32 n_caches)
{
	return class_need(class_of(size), count, n_caches);
}

u64 sonde_pool_need_up_to(u32 size, u64 count, u32 n_caches)
{
	u64 need = 0;

	for (u32 size_class = 0; size_class <= class_of(size); size_class++)
		need += class_need(size_class, count, n_caches);
	return need;
}
