/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that is handed out piece by piece, zeroed, and freed all at once. */
#ifndef SONDE_LIB_ARENA_H
#define SONDE_LIB_ARENA_H

#include "lib/util.h"

/* All zeroes is an empty arena. */
struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
	size_t used; /* bytes handed out so far */
};

void arena_deinit(struct arena *arena);

void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_memdup(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *s);
/* Copies exactly len bytes, and adds a NUL. */
char *arena_strndup(struct arena *arena, const char *s, size_t len);
char *arena_printf(struct arena *arena, const char *format, ...) __printf(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list args) __printf(2, 0);

#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

#endif
