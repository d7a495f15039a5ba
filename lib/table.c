// SPDX-License-Identifier: GPL-2.0
#include "lib/table.h"

/* FNV-1a */
static uint32_t hash(const char *key)
{
	uint32_t sum = 2166136261U;

	while (*key)
		sum = (sum ^ (unsigned char)*key++) * 16777619U;
	return sum;
}

/* The slot that holds key, or the empty one where it belongs. */
static uint32_t *find_slot(const struct table *table, const char *key)
{
	for (uint32_t i = hash(key);; i++) {
		uint32_t *slot = &table->slots[i & (table->n_slots - 1)];

		if (!*slot || streq(table->entries.v[*slot - 1].key, key))
			return slot;
	}
}

static void grow(struct arena *arena, struct table *table)
{
	table->n_slots = table->n_slots ? table->n_slots * 4 : 16;
	table->slots = arena_array(arena, uint32_t, table->n_slots);
	table_each(entry, table)
		*find_slot(table, entry.key) = entry_index + 1;
}

void *table_get(const struct table *table, const char *key)
{
	uint32_t slot = table->n_slots ? *find_slot(table, key) : 0;

	return slot ? table->entries.v[slot - 1].value : NULL;
}

void table_set(struct arena *arena, struct table *table, const char *key, void *value)
{
	uint32_t *slot;

	if (table->entries.n >= table->n_slots / 2)
		grow(arena, table);
	slot = find_slot(table, key);
	if (!*slot) {
		vec_push(arena, &table->entries, { .key = key });
		*slot = table->entries.n;
	}
	table->entries.v[*slot - 1].value = value;
}
