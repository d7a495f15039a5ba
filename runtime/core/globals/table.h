/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of a map: a list of its elements, and a hash table over them.
 *
 * The table grows by linear hashing, one bucket for each new element, so that no hit pays for
 * moving them all and an array that is barely used costs little. Its buckets come in segments.
 */
#ifndef SONDE_CORE_GLOBALS_TABLE_H
#define SONDE_CORE_GLOBALS_TABLE_H

#include "runtime/core/run/run.h"

#define SEGMENT_BUCKETS 256

struct segment {
	struct sonde_element *buckets[SEGMENT_BUCKETS];
};

struct sonde_map {
	u64 seed;
	u32 mask; /* one less than n_buckets rounded up to a power of two */
	u32 n_buckets;
	u32 count;
	u32 element_size;
	struct sonde_element *first, *last;
	/* What a wrapping map dropped last. Its strings may be the value about to be stored. */
	struct sonde_element *dropped;
	struct sonde_global global;
	u32 index; /* of that global */
	u32 step;  /* the elements that can be moved or freed in a short time */
	u32 most_buckets;
	struct sonde_map *total; /* NULL unless this is a shard */
	bool is_sorting;	 /* the list is in pieces, but the chains are whole */
	char empty_string[1];

	/* In a total: a handler is waiting for the shards to be small. */
	bool awaited CACHE_ALIGNED;
	/* In a total: keeps apart those that move elements to it under the lock of only one CPU. */
	struct lock lock;
	/* Deleted elements that are yet to be freed, under the run's litter_lock. */
	struct sonde_element *litter;

	struct segment first_segment;
	struct segment *segments[];
};

static inline struct sonde_element **table_bucket_at(const struct sonde_map *map, u32 index)
{
	return &map->segments[index / SEGMENT_BUCKETS]->buckets[index % SEGMENT_BUCKETS];
}

static inline struct sonde_element **table_bucket(const struct sonde_map *map, u64 hash)
{
	u32 index = (u32)hash & map->mask;

	return table_bucket_at(map, index < map->n_buckets ? index : index & map->mask >> 1);
}

/* The segments of a table with this many elements. */
static inline u32 table_segments(u64 count)
{
	return (u32)(count / SEGMENT_BUCKETS) + 1;
}

void sonde_table_init(struct sonde_map *map);
/* Forgets all elements, without freeing them. */
void sonde_table_reset(struct pool_cache *cache, struct sonde_map *map);
/* Makes an element, whose hash is set, the last. Without memory, chains get longer instead. */
void sonde_table_add(struct sonde_cpu *cpu, struct sonde_map *map, struct sonde_element *element);
void sonde_table_remove(struct sonde_map *map, struct sonde_element *element);
/* After a change that was cut short. The forward list is whole at every instruction of any. */
void sonde_table_rebuild(struct sonde_cpu *cpu, struct sonde_map *map);

/* Maps as the run sees them. */

/* As sonde_global_need(). */
u64 sonde_map_need(const struct sonde_global *global, u32 n_cpus, u32 string_size);
u32 sonde_map_largest_block(const struct sonde_global *global, u32 string_size);
/* total is NULL, unless the map is to be a shard of it. */
struct sonde_map *sonde_map_create(struct sonde_run *run, u32 index, struct sonde_map *total);
/* After a handler that was cut short. An element that it had yet to give a value is taken out. */
void sonde_map_recover(struct sonde_cpu *cpu, struct sonde_map *map);
/* Empties a shard into its total. What does not fit is counted as lost, and makes it fail. */
void sonde_map_drain(struct sonde_ctx *c, struct sonde_map *shard);
/* The same for at most count elements. */
void sonde_map_drain_oldest(struct sonde_ctx *c, struct sonde_map *shard, u32 count);
/* Frees a step's worth of deleted elements. Returns false if there were none. */
bool sonde_maps_sweep(struct sonde_cpu *cpu);

#endif
