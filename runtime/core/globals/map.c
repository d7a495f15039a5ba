/* SPDX-License-Identifier: GPL-2.0 */
/* Associative arrays: their keys, their values, and the memory for both. */
#include "runtime/core/globals/globals.h"
#include "runtime/core/globals/reserve.h"
#include "runtime/core/globals/keys.h"
#include "runtime/core/globals/shards.h"
#include "runtime/core/stats/stats.h"

#define ALL_KEYS (~0U)

/* Walking over this many elements counts as one action, so that MAXACTION bounds it too. */
#define ELEMENTS_PER_ACTION 256

/* The elements that are moved or freed in one step take up about this much. */
#define STEP_BYTES (64 * KIB)

static bool is_string_key(const struct sonde_map *map, u32 i)
{
	return map->global.string_keys >> i & 1;
}

static union sonde_value *value_of(const struct sonde_map *map, struct sonde_element *element)
{
	return &element->slots[map->global.n_keys];
}

static struct sonde_stat *stat_of(const struct sonde_map *map, struct sonde_element *element)
{
	return (struct sonde_stat *)value_of(map, element);
}

static u32 value_size(const struct sonde_global *global)
{
	return global->type == SONDE_STAT ? stat_size(global->shape) : sizeof(union sonde_value);
}

/* Elements of shards go from CPU to CPU, and must never come to share a cache line. */
static u32 element_size(const struct sonde_global *global)
{
	u32 size = sizeof(struct sonde_element) + global->n_keys * sizeof(union sonde_value) +
		   value_size(global);

	return global->sharded ? ROUND_UP(size, CACHE_LINE) : size;
}

static u32 count_strings(const struct sonde_global *global)
{
	u32 count = global->type == SONDE_STRING;

	for (u32 i = 0; i < global->n_keys; i++)
		count += global->string_keys >> i & 1;
	return count;
}

u64 sonde_map_need(const struct sonde_global *global, u32 n_cpus, u32 string_size)
{
	u32 n_caches = n_cpus + 1, copies = global->sharded ? n_caches : 1;
	/* Beyond its capacity, a map may hold an element on its way in and one on its way out. */
	u64 count = (global->capacity + 2ULL) * copies;
	u64 segments = (u64)table_segments(global->capacity) * copies;
	u64 need = sonde_pool_need(element_size(global), count, n_caches) +
		   sonde_pool_need(sizeof(struct segment), segments, n_caches);

	if (count_strings(global))
		need += sonde_pool_need_up_to(string_size, count * count_strings(global), n_caches);
	if (global->type == SONDE_STAT)
		need += sonde_stat_need(global->shape, count, n_caches);
	return need;
}

u32 sonde_map_largest_block(const struct sonde_global *global, u32 string_size)
{
	u32 size = MAX(element_size(global), (u32)sizeof(struct segment));

	return count_strings(global) ? MAX(size, string_size) : size;
}

static u32 elements_per_step(const struct sonde_global *global)
{
	u64 size = element_size(global) + count_strings(global) * CACHE_LINE;

	if (global->type == SONDE_STAT)
		size += sonde_stat_usual_extra(global->shape);
	return (u32)(STEP_BYTES / size) ?: 1;
}

struct sonde_map *sonde_map_create(struct sonde_run *run, u32 index, struct sonde_map *total)
{
	const struct sonde_global *global = &run->script->globals[index];
	u32 most = (u32)MIN(global->capacity, run->pool.limit / element_size(global));
	struct sonde_map *map =
		sonde_run_alloc(run, sizeof(*map) + table_segments(most) * sizeof(void *), true);

	if (!map)
		return NULL;
	/* The traced programs choose many keys, and must not be able to make them collide. */
	map->seed = scramble(run->settings.seed ^ GOLDEN_RATIO);
	map->element_size = element_size(global);
	map->global = *global;
	map->index = index;
	map->step = elements_per_step(global);
	map->most_buckets = most;
	map->total = total;
	sonde_table_init(map);
	return map;
}

static u64 hash_keys(const struct sonde_map *map, const union sonde_value *keys)
{
	u64 hash = map->seed;

	for (u32 i = 0; i < map->global.n_keys; i++)
		hash = is_string_key(map, i) ? hash_string(hash, keys[i].s) :
					       hash_number(hash, keys[i].l);
	return hash;
}

static ALWAYS_INLINE bool has_keys(const struct sonde_map *map, const struct sonde_element *element,
				   const union sonde_value *keys, u32 given)
{
	for (u32 i = 0; i < map->global.n_keys; i++) {
		if (!(given >> i & 1))
			continue;
		if (is_string_key(map, i) ? !same_string(element->slots[i].s, keys[i].s) :
					    element->slots[i].l != keys[i].l)
			return false;
	}
	return true;
}

static struct sonde_element *lookup(const struct sonde_map *map, const union sonde_value *keys,
				    u64 hash)
{
	struct sonde_element *element = *table_bucket(map, hash);

	while (element && (element->hash != hash || !has_keys(map, element, keys, ALL_KEYS)))
		element = element->chain;
	return element;
}

static ALWAYS_INLINE struct sonde_element *lookup_long(const struct sonde_map *map, s64 key)
{
	struct sonde_element *element = *table_bucket(map, hash_number(map->seed, key));

	while (element && element->slots[0].l != key)
		element = element->chain;
	return element;
}

static bool has_one_string_key(const struct sonde_map *map)
{
	return map->global.n_keys == 1 && map->global.string_keys;
}

/* The commonest map after those of lookup_long(), without the loops over keys. */
static ALWAYS_INLINE struct sonde_element *lookup_string(const struct sonde_map *map,
							 const char *key)
{
	u64 hash = hash_string(map->seed, key);
	struct sonde_element *element = *table_bucket(map, hash);

	while (element && (element->hash != hash || !same_string(element->slots[0].s, key)))
		element = element->chain;
	return element;
}

struct sonde_element *sonde_map_find(struct sonde_map *map, const union sonde_value *keys)
{
	if (has_one_string_key(map))
		return lookup_string(map, keys->s);
	return lookup(map, keys, hash_keys(map, keys));
}

struct sonde_element *sonde_map_find_long(struct sonde_map *map, s64 key)
{
	return lookup_long(map, key);
}

/* Returns NULL without memory. */
static const char *copy_string(struct sonde_cpu *cpu, const struct sonde_map *map, const char *s)
{
	u32 size = string_length(s) + 1;
	char *copy;

	if (size == 1)
		return map->empty_string;
	copy = sonde_alloc(cpu, size);
	/* NOLINTNEXTLINE(clang-analyzer-*Null*): takes the key 0 for a string */
	return copy ? memcpy(copy, s, size) : NULL;
}

static void free_string(struct pool_cache *cache, const char *s)
{
	if (s && *s)
		sonde_pool_free(cache, (char *)s, string_length(s) + 1);
}

static void free_element(struct pool_cache *cache, const struct sonde_map *map,
			 struct sonde_element *element)
{
	for (u32 i = 0; map->global.string_keys >> i; i++)
		if (is_string_key(map, i))
			free_string(cache, element->slots[i].s);
	if (map->global.type == SONDE_STRING)
		free_string(cache, value_of(map, element)->s);
	else if (map->global.type == SONDE_STAT)
		sonde_stat_release(cache, stat_of(map, element), map->global.shape);
	sonde_pool_free(cache, element, map->element_size);
}

/* Frees at most count elements of a list, and returns the rest. */
static struct sonde_element *free_some(struct pool_cache *cache, const struct sonde_map *map,
				       struct sonde_element *element, u32 count)
{
	for (struct sonde_element *next; element && count--; element = next) {
		next = element->next;
		free_element(cache, map, element);
	}
	return element;
}

static bool lock_litter(struct sonde_cpu *cpu)
{
	struct patience patience = { .ns = cpu->run->patience_ns };

	return lock_take(&cpu->run->litter_lock, cpu->cache.lock_id, &patience);
}

/* Frees a list of deleted elements, or leaves that for later if it would hold others up. */
static void discard(struct sonde_cpu *cpu, struct sonde_map *map, struct sonde_element *first,
		    struct sonde_element *last, u32 count)
{
	struct sonde_run *run = cpu->run;

	if (count <= map->step || cpu->own || !lock_litter(cpu)) {
		free_some(&cpu->cache, map, first, count);
		return;
	}
	if (!map->litter)
		store_relaxed(&run->n_littered, run->n_littered + 1);
	last->next = map->litter;
	map->litter = first;
	lock_release(&run->litter_lock);
}

/* The lock is held throughout, so that whoever finds no litter will find its memory. */
bool sonde_maps_sweep(struct sonde_cpu *cpu)
{
	struct sonde_run *run = cpu->run;

	if (!load_acquire(&run->n_littered) || !lock_litter(cpu))
		return false;
	for (u32 i = 0; i < run->script->n_globals; i++) {
		struct sonde_map *map =
			run->script->globals[i].n_keys ? sonde_global_map(run, i) : NULL;

		if (!map || !map->litter)
			continue;
		map->litter = free_some(&cpu->cache, map, map->litter, map->step);
		if (!map->litter)
			store_release(&run->n_littered, run->n_littered - 1);
		break;
	}
	lock_release(&run->litter_lock);
	return true;
}

static ALWAYS_INLINE struct sonde_element *create_element(struct sonde_cpu *cpu,
							  const struct sonde_map *map,
							  const union sonde_value *keys, u64 hash)
{
	struct sonde_element *element = sonde_alloc(cpu, map->element_size);
	bool whole = true;

	if (!element)
		return NULL;
	element->hash = hash;
	if (map->global.type == SONDE_STAT)
		memset(stat_of(map, element), 0, stat_size(map->global.shape));
	else if (map->global.type == SONDE_STRING)
		value_of(map, element)->s = map->empty_string;
	else
		value_of(map, element)->l = 0;
	for (u32 i = 0; i < map->global.n_keys; i++) {
		element->slots[i] = keys[i];
		if (is_string_key(map, i)) {
			element->slots[i].s = copy_string(cpu, map, keys[i].s);
			whole &= element->slots[i].s != NULL;
		}
	}
	if (whole)
		return element;
	free_element(&cpu->cache, map, element);
	return NULL;
}

static bool is_full(const struct sonde_map *map)
{
	return map->count >= map->global.capacity;
}

static OUT_OF_LINE void fail_no_room(struct sonde_ctx *c, const struct sonde_map *map)
{
	const union sonde_value capacity = { .l = map->global.capacity };

	if (!is_full(map) || map->global.wraps)
		sonde_raise(c, cpu_of(c)->shortage);
	else if (map->global.sized)
		sonde_fail(c, SONDE_ERROR_ARRAY_FULL, "Array overflow, check size limit (%d)",
			   &capacity);
	else
		sonde_raise(c, SONDE_ERROR_ARRAY_FULL);
	cpu_of(c)->global = map->index;
}

static void drop_oldest(struct pool_cache *cache, struct sonde_map *map)
{
	if (map->dropped)
		free_element(cache, map, map->dropped);
	map->dropped = map->first;
	sonde_table_remove(map, map->dropped);
}

static OUT_OF_LINE struct sonde_element *insert(struct sonde_ctx *c, struct sonde_map *map,
						const union sonde_value *keys, u64 hash)
{
	struct sonde_cpu *cpu = cpu_of(c);
	struct sonde_element *element;

	if (map->total && unlikely(shard_must_stay_small(cpu->run, map)))
		sonde_shard_make_room(cpu, map);
	if (likely(!is_full(map))) {
		element = create_element(cpu, map, keys, hash);
	} else {
		element = map->global.wraps ? create_element(cpu, map, keys, hash) : NULL;
		if (element)
			drop_oldest(&cpu->cache, map);
	}
	cpu->newest = element;
	interrupt_fence();
	if (likely(element))
		sonde_table_add(cpu, map, element);
	else
		fail_no_room(c, map);
	return element;
}

void sonde_map_recover(struct sonde_cpu *cpu, struct sonde_map *map)
{
	struct sonde_element *element = cpu->newest;
	bool has_value;

	sonde_table_rebuild(cpu, map);
	if (!element || element != map->last)
		return;
	if (map->global.type == SONDE_STAT)
		has_value = stat_of(map, element)->count;
	else if (map->global.type == SONDE_STRING)
		has_value = *value_of(map, element)->s;
	else
		has_value = value_of(map, element)->l;
	if (!has_value)
		sonde_table_remove(map, element);
}

static OUT_OF_LINE struct sonde_element *
lookup_or_insert(struct sonde_ctx *c, struct sonde_map *map, const union sonde_value *keys)
{
	u64 hash = hash_keys(map, keys);

	return lookup(map, keys, hash) ?: insert(c, map, keys, hash);
}

struct sonde_element *sonde_map_get(struct sonde_ctx *c, struct sonde_map *map,
				    const union sonde_value *keys)
{
	struct sonde_element *element =
		has_one_string_key(map) ? lookup_string(map, keys->s) : NULL;

	return element ?: lookup_or_insert(c, map, keys);
}

static OUT_OF_LINE struct sonde_element *insert_long(struct sonde_ctx *c, struct sonde_map *map,
						     s64 key)
{
	const union sonde_value value = { .l = key };

	return insert(c, map, &value, hash_number(map->seed, key));
}

struct sonde_element *sonde_map_get_long(struct sonde_ctx *c, struct sonde_map *map, s64 key)
{
	return lookup_long(map, key) ?: insert_long(c, map, key);
}

void sonde_map_set_string(struct sonde_ctx *c, struct sonde_map *map, struct sonde_element *element,
			  const char *value)
{
	struct sonde_cpu *cpu = cpu_of(c);
	const char *copy = copy_string(cpu, map, value), *old = value_of(map, element)->s;

	if (!copy) {
		sonde_raise(c, cpu->shortage);
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): empty_string is an array */
		cpu->global = map->index;
		return;
	}
	store_release(&value_of(map, element)->s, copy);
	interrupt_fence();
	free_string(&cpu->cache, old);
}

void sonde_map_charge_walk(struct sonde_ctx *c, const struct sonde_map *map)
{
	c->actions -= map->count / ELEMENTS_PER_ACTION;
}

bool sonde_map_in_slice(const struct sonde_map *map, const struct sonde_element *element,
			const union sonde_value *keys, u32 given)
{
	return has_keys(map, element, keys, given);
}

bool sonde_map_has_slice(struct sonde_ctx *c, const struct sonde_map *map,
			 const union sonde_value *keys, u32 given)
{
	sonde_map_charge_walk(c, map);
	for (const struct sonde_element *element = map->first; element; element = element->next)
		if (sonde_map_in_slice(map, element, keys, given))
			return true;
	return false;
}

void sonde_map_delete_slice(struct sonde_ctx *c, struct sonde_map *map,
			    const union sonde_value *keys, u32 given)
{
	struct sonde_element *deleted = NULL, *last = NULL, *next;
	u32 count = map->count;

	sonde_map_charge_walk(c, map);
	for (struct sonde_element *element = map->first; element; element = next) {
		next = element->next;
		if (sonde_map_in_slice(map, element, keys, given)) {
			sonde_table_remove(map, element);
			element->next = deleted;
			deleted = element;
			last = last ?: element;
		}
	}
	/* Only now, since a key may lie in one of them. */
	discard(cpu_of(c), map, deleted, last, count - map->count);
}

void sonde_map_delete(struct sonde_ctx *c, struct sonde_map *map, const union sonde_value *keys)
{
	struct sonde_element *element = sonde_map_find(map, keys);

	if (element) {
		sonde_table_remove(map, element);
		free_element(&cpu_of(c)->cache, map, element);
	}
}

void sonde_map_clear(struct sonde_ctx *c, struct sonde_map *map)
{
	struct sonde_element *first = map->first, *last = map->last;
	u32 count = map->count;

	sonde_table_reset(&cpu_of(c)->cache, map);
	interrupt_fence();
	discard(cpu_of(c), map, first, last, count);
}

struct sonde_element *sonde_map_first(const struct sonde_map *map)
{
	return map->first;
}

/* Adds an element of a shard to the total's, or makes it the total's. */
static void absorb(struct sonde_ctx *c, struct sonde_map *total, struct sonde_element *element)
{
	struct pool_cache *cache = &cpu_of(c)->cache;
	struct sonde_element *same = lookup(total, element->slots, element->hash);

	if (!same) {
		if (!is_full(total)) {
			sonde_table_add(cpu_of(c), total, element);
			return;
		}
		sonde_lose(c, SONDE_LOST_ELEMENTS);
		fail_no_room(c, total);
	} else if (total->global.type == SONDE_STAT) {
		sonde_stat_drain(cache, stat_of(total, same), stat_of(total, element),
				 total->global.shape);
	} else {
		value_of(total, same)->l =
			(s64)((u64)value_of(total, same)->l + (u64)value_of(total, element)->l);
	}
	free_element(cache, total, element);
}

void sonde_map_drain(struct sonde_ctx *c, struct sonde_map *shard)
{
	struct sonde_element *element = shard->first, *next;

	if (!element)
		return;
	/* First, so that the total's table can grow into the memory of the shard's. */
	sonde_table_reset(&cpu_of(c)->cache, shard);
	for (; element; element = next) {
		next = element->next;
		absorb(c, shard->total, element);
	}
}

void sonde_map_drain_oldest(struct sonde_ctx *c, struct sonde_map *shard, u32 count)
{
	while (shard->first && count--) {
		struct sonde_element *element = shard->first;

		sonde_table_remove(shard, element);
		absorb(c, shard->total, element);
	}
	if (!shard->first && shard->n_buckets > SEGMENT_BUCKETS)
		sonde_table_reset(&cpu_of(c)->cache, shard);
}
