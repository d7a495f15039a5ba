/* SPDX-License-Identifier: GPL-2.0 */
/* Associative arrays. They keep their elements in order of insertion until they are sorted. */
#ifndef SONDE_ABI_MAP_H
#define SONDE_ABI_MAP_H

#include "stat.h"

#define SONDE_MAX_KEYS 16

struct sonde_map;

struct sonde_element {
	struct sonde_element *next; /* NULL in the last */
	union {
		struct sonde_element *prev;
		union sonde_value sort_key; /* only while the map is being sorted */
	};
	struct sonde_element *chain;
	u64 hash;
	/* The keys, then the value: a number, a string, or the start of a struct sonde_stat. */
	union sonde_value slots[];
};

/* Returns NULL where there is no such element. */
struct sonde_element *sonde_map_find(struct sonde_map *map, const union sonde_value *keys);

/* Adds a missing element as 0, "" or an empty statistic. Fails, with NULL, if there is no room. */
struct sonde_element *sonde_map_get(struct sonde_ctx *c, struct sonde_map *map,
				    const union sonde_value *keys);

/* The same two, quicker, for a map whose only key is a number. */
struct sonde_element *sonde_map_find_long(struct sonde_map *map, s64 key);
struct sonde_element *sonde_map_get_long(struct sonde_ctx *c, struct sonde_map *map, s64 key);

/* Stores a copy of value, which may be the element's own. Fails when memory runs out. */
void sonde_map_set_string(struct sonde_ctx *c, struct sonde_map *map, struct sonde_element *element,
			  const char *value);

/* Takes from c->actions for one walk over all elements. The calls below that walk do so too. */
void sonde_map_charge_walk(struct sonde_ctx *c, const struct sonde_map *map);

/* A slice is the elements that agree with keys[i] for each bit i of given. */
bool sonde_map_in_slice(const struct sonde_map *map, const struct sonde_element *element,
			const union sonde_value *keys, u32 given);
bool sonde_map_has_slice(struct sonde_ctx *c, const struct sonde_map *map,
			 const union sonde_value *keys, u32 given);
void sonde_map_delete_slice(struct sonde_ctx *c, struct sonde_map *map,
			    const union sonde_value *keys, u32 given);

void sonde_map_delete(struct sonde_ctx *c, struct sonde_map *map, const union sonde_value *keys);
void sonde_map_clear(struct sonde_ctx *c, struct sonde_map *map);

struct sonde_element *sonde_map_first(const struct sonde_map *map);

struct sonde_order {
	u32 slot; /* a key's position, or the number of keys for the value */
	bool descending;
	enum sonde_extractor by; /* where the value is a statistic */
	s64 rank;
};

/* Reorders the elements. Equal ones keep their order. */
void sonde_map_sort(struct sonde_ctx *c, struct sonde_map *map, const struct sonde_order *order);

#endif
