/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory that handlers allocate from: chunks, which are cut into blocks of a few sizes as they
 * are needed. Each CPU keeps some free blocks of each size, and trades them with the pool by the
 * batch. A block keeps its size for the rest of the run. reserve.c adds the chunks.
 */
#ifndef SONDE_CORE_GLOBALS_POOL_H
#define SONDE_CORE_GLOBALS_POOL_H

#include "runtime/core/globals/lock.h"

/* Enough for any size that fits in a u32. */
#define POOL_CLASSES 108
#define POOL_MAX_CUT (16 * KIB)

struct free_block {
	struct free_block *next;
	struct free_block *next_batch;
};

/* It stays in its pool's list even once its memory is gone, so that the list needs no lock. */
struct chunk {
	struct chunk *next;
	char *memory;
	u64 size;
};

struct pool {
	/* Little is left of the limit. Many hits read this, and it seldom changes. */
	bool crowded;
	bool is_fixed; /* at a size that leaves the totals no room to grow beside full shards */
	u64 patience_ns;
	u64 limit;    /* for the blocks that are in use */
	u64 most_cut; /* the same with those that are free, but of a size that nobody wants */
	u64 cut_size; /* what a CPU may cut at once, if that is more than a batch */

	struct lock lock;
	char *next; /* in the chunk that is being cut */
	u64 left;   /* of that */
	u64 spare;  /* the bytes of all chunks that have not been cut */
	u64 cut, in_use;
	struct free_block *batches[POOL_CLASSES];

	char *rescue; /* for those who cannot get the lock */
	u64 rescue_size, rescue_used;

	struct chunk head;
	struct chunk *taken, *last; /* those after taken are untouched */
};

struct pool_cache {
	struct pool *pool;
	u32 lock_id; /* of its CPU */
	struct free_list {
		struct free_block *first;
		u32 count;
		u32 most; /* the count at which a batch goes back; 0 until the first free */
	} lists[POOL_CLASSES];
};

void sonde_pool_init(struct pool *pool);
/* These two are safe beside any other call. The second returns an untouched chunk, or NULL. */
void sonde_pool_add_chunk(struct pool *pool, struct chunk *chunk);
struct chunk *sonde_pool_take_chunk(struct pool *pool);

/* Returns a free block, or NULL. A block of whole cache lines shares none with another. */
void *sonde_pool_alloc(struct pool_cache *cache, u32 size);
/* Makes free blocks of the wanted size, if the limit allows it and there is a chunk to cut. */
void sonde_pool_cut(struct pool_cache *cache, u32 wanted);
/* Any CPU may free a block. size is what it was allocated with. */
void sonde_pool_free(struct pool_cache *cache, void *block, u32 size);

/* The bytes that the limit allows to be cut yet. */
u64 sonde_pool_room(const struct pool *pool);
/* The bytes that a block takes, if this many are asked for. */
u64 sonde_pool_block_size(u32 size);
/* The bytes that a pool with n_caches needs, never to refuse one of count blocks of this size. */
u64 sonde_pool_need(u32 size, u64 count, u32 n_caches);
/* The same for blocks of any sizes up to this. */
u64 sonde_pool_need_up_to(u32 size, u64 count, u32 n_caches);

#endif
