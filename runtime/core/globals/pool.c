/* SPDX-License-Identifier: GPL-2.0 */
#include "runtime/core/globals/pool.h"

#define GRAIN 16
#define BATCH_BYTES 2048

/* Sizes go up by GRAIN to 128, and from there in four steps to each power of two. */
static u32 class_of(u32 size)
{
	u32 shift;

	if (size <= 8 * GRAIN)
		return (size - 1) / GRAIN;
	shift = bit_length(size - 1) - 3;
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

/* The blocks that are cut at once, when so many bytes may be: whole batches, and at least one. */
static u32 cut_count(u32 size_class, u64 bytes)
{
	u32 count = batch_count(size_class);

	return count * MAX((u32)(bytes / (count * class_size(size_class))), 1U);
}

static bool lock_pool(struct pool_cache *cache)
{
	struct patience patience = { .ns = cache->pool->patience_ns };

	return lock_take(&cache->pool->lock, cache->lock_id, &patience);
}

static void push(struct free_list *list, void *memory)
{
	struct free_block *block = memory;

	block->next = list->first;
	list->first = block;
	list->count++;
}

void sonde_pool_init(struct pool *pool)
{
	pool->taken = pool->last = &pool->head;
}

void sonde_pool_add_chunk(struct pool *pool, struct chunk *chunk)
{
	__atomic_fetch_add(&pool->spare, chunk->size, __ATOMIC_RELAXED);
	store_release(&__atomic_exchange_n(&pool->last, chunk, __ATOMIC_ACQ_REL)->next, chunk);
}

struct chunk *sonde_pool_take_chunk(struct pool *pool)
{
	struct chunk *taken = load_acquire(&pool->taken), *next;

	do {
		next = load_acquire(&taken->next);
	} while (next && !__atomic_compare_exchange_n(&pool->taken, &taken, next, false,
						      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
	return next;
}

/* A few free blocks do count, so that an array which is emptied holds as much again, and no more.
 */
u64 sonde_pool_room(const struct pool *pool)
{
	u64 cut = load_relaxed(&pool->cut), in_use = load_relaxed(&pool->in_use);
	s64 to_use = (s64)(pool->limit - (cut > in_use + pool->limit / 32 ? in_use : cut));
	s64 to_cut = (s64)(pool->most_cut - cut);

	return (u64)MAX(MIN(to_use, to_cut), 0);
}

static void count_use(struct pool *pool, u64 change)
{
	u64 in_use = pool->in_use + change;
	bool crowded = in_use > pool->limit - pool->limit / (pool->is_fixed ? 2 : 8);

	store_relaxed(&pool->in_use, in_use);
	if (unlikely(crowded != pool->crowded))
		store_relaxed(&pool->crowded, crowded);
}

static void advance(struct pool *pool, u64 size)
{
	pool->next += size;
	pool->left -= size;
	__atomic_fetch_sub(&pool->spare, size, __ATOMIC_RELAXED);
}

static void start_next_chunk(struct pool *pool)
{
	const struct chunk *chunk = sonde_pool_take_chunk(pool);

	if (!chunk)
		return;
	__atomic_fetch_sub(&pool->spare, pool->left, __ATOMIC_RELAXED);
	pool->next = chunk->memory;
	pool->left = chunk->size;
}

/* The lock's holder may be on a virtual CPU that is not running, and a handler cannot back out. */
static void cut_from_rescue(struct pool_cache *cache, u32 size_class)
{
	const u64 size = class_size(size_class);
	struct pool *pool = cache->pool;
	const u64 used = __atomic_add_fetch(&pool->rescue_used, size, __ATOMIC_RELAXED);

	if (used <= pool->rescue_size)
		push(&cache->lists[size_class], pool->rescue + used - size);
}

void sonde_pool_cut(struct pool_cache *cache, u32 wanted)
{
	u32 size_class = class_of(wanted);
	u64 size = class_size(size_class), room, count;
	struct pool *pool = cache->pool;

	if (!lock_pool(cache)) {
		cut_from_rescue(cache, size_class);
		return;
	}
	if (pool->left < size)
		start_next_chunk(pool);
	room = sonde_pool_room(pool);
	count = MIN(pool->left, room) / size;
	count = MIN(count, cut_count(size_class, pool->cut_size));
	for (u64 i = count; i--;)
		push(&cache->lists[size_class], pool->next + i * size);
	advance(pool, ROUND_UP(count * size, CACHE_LINE));
	store_relaxed(&pool->cut, pool->cut + count * size);
	count_use(pool, count * size);
	lock_release(&pool->lock);
}

static OUT_OF_LINE bool take_batch(struct pool_cache *cache, u32 size_class)
{
	struct free_list *list = &cache->lists[size_class];
	struct pool *pool = cache->pool;

	if (!load_relaxed(&pool->batches[size_class]) || !lock_pool(cache))
		return false;
	list->first = pool->batches[size_class];
	if (list->first) {
		list->count = batch_count(size_class);
		store_relaxed(&pool->batches[size_class], list->first->next_batch);
		count_use(pool, list->count * class_size(size_class));
	}
	lock_release(&pool->lock);
	return list->count > 0;
}

static OUT_OF_LINE void return_batch(struct pool_cache *cache, u32 size_class)
{
	struct free_list *list = &cache->lists[size_class];
	struct pool *pool = cache->pool;
	struct free_block *first = list->first, *last = first;
	u32 count = batch_count(size_class);

	list->most = 2 * count;
	if (list->count < list->most)
		return;
	for (u32 i = 1; i < count; i++)
		last = last->next;
	if (!lock_pool(cache))
		return;
	list->first = last->next;
	list->count -= count;
	last->next = NULL;
	first->next_batch = pool->batches[size_class];
	store_release(&pool->batches[size_class], first);
	count_use(pool, -(count * class_size(size_class)));
	lock_release(&pool->lock);
}

void *sonde_pool_alloc(struct pool_cache *cache, u32 size)
{
	u32 size_class = class_of(size);
	struct free_list *list = &cache->lists[size_class];
	struct free_block *block;

	if (!list->first && !take_batch(cache, size_class))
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
	if (list->count >= list->most)
		return_batch(cache, size_class);
}

u64 sonde_pool_block_size(u32 size)
{
	return class_size(class_of(size));
}

static u64 class_need(u32 size_class, u64 count, u32 n_caches)
{
	u64 cached = batch_count(size_class) + cut_count(size_class, POOL_MAX_CUT);

	return (count + cached * n_caches) * class_size(size_class);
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
