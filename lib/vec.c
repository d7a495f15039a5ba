// SPDX-License-Identifier: GPL-2.0
#include "lib/vec.h"

void *vec_grow(struct arena *arena, void *items, uint32_t *cap, size_t item_size)
{
	uint32_t old = *cap;
	void *grown;

	*cap = old ? old * 2 : 2;
	grown = arena_alloc(arena, *cap * item_size);
	return old ? memcpy(grown, items, old * item_size) : grown;
}

int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}
