/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from strings to pointers, kept in an arena. All zeroes is an empty table. */
#ifndef SONDE_LIB_TABLE_H
#define SONDE_LIB_TABLE_H

#include "lib/vec.h"

struct table_entry {
	const char *key;
	void *value;
};

struct table {
	VEC(struct table_entry) entries; /* in order of insertion */
	uint32_t *slots;		 /* 1 + an index into entries, or 0 */
	uint32_t n_slots;
};

/* Returns NULL for a key that is not there. */
void *table_get(const struct table *table, const char *key);

/* Adds or replaces. The key is not copied. */
void table_set(struct arena *arena, struct table *table, const char *key, void *value);

#define table_each(entry, table) vec_each(entry, &(table)->entries)

#endif
