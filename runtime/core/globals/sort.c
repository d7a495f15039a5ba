/* SPDX-License-Identifier: GPL-2.0 */
/* A stable merge sort of a map's list. It needs no memory, and works out each sort key once. */
#include "runtime/core/stats/stats.h"
#include "runtime/core/globals/table.h"

/* Enough for as many elements as a u32 counts. */
#define MAX_RUNS 32

/* Sorting this many counts as one action, so that MAXACTION bounds it too. */
#define ELEMENTS_PER_ACTION 32

struct comparison {
	bool strings, descending;
};

static bool sorts_strings(const struct sonde_global *global, u32 slot)
{
	return slot < global->n_keys ? global->string_keys >> slot & 1 :
				       global->type == SONDE_STRING;
}

static union sonde_value sort_key(const struct sonde_global *global,
				  const struct sonde_element *element,
				  const struct sonde_order *order)
{
	const union sonde_value *slot = &element->slots[order->slot];
	union sonde_value key;

	if (order->slot < global->n_keys || global->type != SONDE_STAT)
		return *slot;
	key.l = sonde_stat_value((const struct sonde_stat *)slot, global->shape, order->by,
				 order->rank);
	return key;
}

static bool precedes(union sonde_value a, union sonde_value b, struct comparison how)
{
	if (how.strings)
		return (how.descending ? sonde_string_compare(b.s, a.s) :
					 sonde_string_compare(a.s, b.s)) < 0;
	return how.descending ? b.l < a.l : a.l < b.l;
}

static struct sonde_element *merge(struct sonde_element *early, struct sonde_element *late,
				   struct comparison how)
{
	struct sonde_element *first = NULL, **link = &first;

	while (early && late) {
		if (precedes(late->sort_key, early->sort_key, how)) {
			*link = late;
			late = late->next;
		} else {
			*link = early;
			early = early->next;
		}
		link = &(*link)->next;
	}
	*link = early ?: late;
	return first;
}

static void link_backwards(struct sonde_map *map)
{
	map->last = NULL;
	for (struct sonde_element *element = map->first; element; element = element->next) {
		element->prev = map->last;
		map->last = element;
	}
}

void sonde_map_sort(struct sonde_ctx *c, struct sonde_map *map, const struct sonde_order *order)
{
	const struct comparison how = { .strings = sorts_strings(&map->global, order->slot),
					.descending = order->descending };
	/* Like the digits of a binary counter: runs[i] is 2^i sorted elements, or none. */
	struct sonde_element *runs[MAX_RUNS] = { NULL };

	c->actions -= map->count / ELEMENTS_PER_ACTION;
	map->is_sorting = true;
	interrupt_fence();
	while (map->first) {
		struct sonde_element *run = map->first;
		u32 i;

		map->first = run->next;
		run->next = NULL;
		run->sort_key = sort_key(&map->global, run, order);
		for (i = 0; runs[i]; i++) {
			run = merge(runs[i], run, how);
			runs[i] = NULL;
		}
		runs[i] = run;
	}
	for (u32 i = 0; i < MAX_RUNS; i++)
		map->first = merge(runs[i], map->first, how);
	link_backwards(map);
	store_release(&map->is_sorting, false);
}
