// SPDX-License-Identifier: GPL-2.0
#include "lib/arena.h"

/* Blocks grow with the arena, up to this. */
#define BLOCK_SIZE ((size_t)64 * 1024)
#define FIRST_BLOCK_SIZE ((size_t)4 * 1024)

struct arena_block {
	struct arena_block *next;
	max_align_t data[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){};
}

static void *add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = xzalloc(sizeof(*block) + size);

	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	char *memory;

	size = ROUND_UP(size ?: 1, _Alignof(max_align_t));
	arena->used += size;
	if (size > BLOCK_SIZE / 4)
		return add_block(arena, size);
	if (size > arena->left) {
		arena->left = MIN(MAX(arena->used, FIRST_BLOCK_SIZE), BLOCK_SIZE);
		arena->next = add_block(arena, arena->left);
	}
	memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memory;
}

void *arena_memdup(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *s, size_t len)
{
	char *copy = arena_alloc(arena, len + 1);

	return len ? memcpy(copy, s, len) : copy;
}

char *arena_strdup(struct arena *arena, const char *s)
{
	return arena_strndup(arena, s, strlen(s));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
	char *text = xvasprintf(format, args);
	char *copy = arena_strdup(arena, text);

	free(text);
	return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = arena_vprintf(arena, format, args);
	va_end(args);
	return text;
}
