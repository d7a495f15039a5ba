/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory that handlers allocate from: one piece for a whole run, cut into blocks of a few sizes
 * as they are needed. Each CPU keeps some free blocks of each size, and trades them with the pool
 * by the batch. A block keeps its size for the rest of the run.
 */
#ifndef SONDE_CORE_POOL_H
#define SONDE_CORE_POOL_H

#include "lock.h"

/* Enough for any size that fits in a u32. */
#define POOL_CLASSES 108

struct free_block {
	struct free_block *next;
	struct free_block *next_batch;
};

struct pool {
	struct lock lock;
	u64 patience_ns;
	char *memory;
	u64 size, used;
	struct free_block *batches[POOL_CLASSES];
};

struct pool_cache {
	struct pool *pool;
	struct free_list {
		struct free_block *first;
		u32 count;
	} lists[POOL_CLASSES];
};

/* Returns NULL without memory. A block of whole cache lines shares none with another. */
void *sonde_pool_alloc(struct pool_cache *cache, u32 size);
/* Any CPU may free a block. size is what it was allocated with. */
void sonde_pool_free(struct pool_cache *cache, void *block, u32 size);

/* The bytes that a pool with n_caches needs, never to refuse one of count blocks of this size. */
u64 sonde_pool_need(u32 size, u64 count, u32 n_caches);
/* The same for blocks of any sizes up to this. */
u64 sonde_pool_need_up_to(u32 size, u64 count, u32 n_caches);

#endif
