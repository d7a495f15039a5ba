/* SPDX-License-Identifier: GPL-2.0 */
#include "runtime/core/globals/reserve.h"
#include "runtime/core/globals/table.h"

#define FIRST_BUCKETS 64

void sonde_table_init(struct sonde_map *map)
{
	map->segments[0] = &map->first_segment;
	store_relaxed(&map->n_buckets, FIRST_BUCKETS);
	map->mask = FIRST_BUCKETS - 1;
	store_relaxed(&map->count, 0);
	map->first = map->last = NULL;
	for (u32 i = 0; i < FIRST_BUCKETS; i++)
		map->first_segment.buckets[i] = NULL;
}

void sonde_table_reset(struct pool_cache *cache, struct sonde_map *map)
{
	for (u32 i = 1; i * SEGMENT_BUCKETS < map->n_buckets; i++)
		sonde_pool_free(cache, map->segments[i], sizeof(struct segment));
	sonde_table_init(map);
}

static void chain(struct sonde_map *map, struct sonde_element *element)
{
	struct sonde_element **bucket = table_bucket(map, element->hash);

	element->chain = *bucket;
	*bucket = element;
}

/* Adds a bucket, which takes its share of the one that stood in for it. */
static void grow(struct sonde_cpu *cpu, struct sonde_map *map)
{
	u32 index = map->n_buckets;
	struct sonde_element **old, *element, *next;

	if (index % SEGMENT_BUCKETS == 0) {
		struct segment *segment =
			index < map->most_buckets ? sonde_alloc(cpu, sizeof(*segment)) : NULL;

		if (!segment)
			return;
		map->segments[index / SEGMENT_BUCKETS] = segment;
	}
	store_relaxed(&map->n_buckets, index + 1);
	map->mask |= index;
	old = table_bucket_at(map, index & map->mask >> 1);
	element = *old;
	*old = *table_bucket_at(map, index) = NULL;
	for (; element; element = next) {
		next = element->chain;
		chain(map, element);
	}
}

void sonde_table_add(struct sonde_cpu *cpu, struct sonde_map *map, struct sonde_element *element)
{
	if (map->count >= map->n_buckets)
		grow(cpu, map);
	chain(map, element);
	element->next = NULL;
	element->prev = map->last;
	store_release(map->last ? &map->last->next : &map->first, element);
	map->last = element;
	store_relaxed(&map->count, map->count + 1);
}

void sonde_table_remove(struct sonde_map *map, struct sonde_element *element)
{
	struct sonde_element **link = table_bucket(map, element->hash);

	while (*link != element)
		link = &(*link)->chain;
	*link = element->chain;
	*(element->prev ? &element->prev->next : &map->first) = element->next;
	*(element->next ? &element->next->prev : &map->last) = element->prev;
	store_relaxed(&map->count, map->count - 1);
	interrupt_fence();
}

static struct sonde_element *list_from_chains(const struct sonde_map *map)
{
	struct sonde_element *first = NULL;

	for (u32 i = 0; i < map->n_buckets; i++) {
		for (struct sonde_element *at = *table_bucket_at(map, i); at; at = at->chain) {
			at->next = first;
			first = at;
		}
	}
	return first;
}

/* The old segments are left, as some of them may have been freed. */
void sonde_table_rebuild(struct sonde_cpu *cpu, struct sonde_map *map)
{
	struct sonde_element *element = map->is_sorting ? list_from_chains(map) : map->first, *next;

	map->is_sorting = false;
	map->dropped = NULL;
	sonde_table_init(map);
	for (; element; element = next) {
		next = element->next;
		sonde_table_add(cpu, map, element);
	}
}
