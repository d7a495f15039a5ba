// SPDX-License-Identifier: GPL-2.0
#include "console/report/backlog.h"

#define BLOCK_SIZE ((size_t)16 << 10)

struct backlog_block {
	size_t used, size;
	size_t n_users; /* its pieces, and the backlog while that fills it */
	uint64_t data[];
};

struct piece {
	uint32_t offset, size;
};

static void release(struct backlog_block *block)
{
	if (block && !--block->n_users)
		free(block);
}

void backlog_deinit(struct backlog *backlog)
{
	release(backlog->block);
}

void *backlog_alloc(struct backlog *backlog, size_t size)
{
	struct backlog_block *block = backlog->block;
	struct piece *piece;

	size = sizeof(*piece) + ROUND_UP(size, sizeof(uint64_t));
	if (!block || size > block->size - block->used) {
		const size_t total = MAX(sizeof(*block) + size, BLOCK_SIZE);

		release(block);
		block = backlog->block = xrealloc(NULL, total);
		*block = (struct backlog_block){ sizeof(*block), total, .n_users = 1 };
	}
	piece = (void *)block + block->used;
	*piece = (struct piece){ block->used, size };
	block->used += size;
	block->n_users++;
	backlog->size += size;
	return piece + 1;
}

void backlog_free(struct backlog *backlog, void *memory)
{
	struct piece *piece;

	if (!memory)
		return;
	piece = (struct piece *)memory - 1;
	backlog->size -= piece->size;
	release((void *)piece - piece->offset);
}

static bool precedes(const struct backlog_item *a, const struct backlog_item *b)
{
	return a->time != b->time ? a->time < b->time : a->rank < b->rank;
}

static void push_on_heap(struct arena *arena, struct backlog *backlog, struct backlog_item *item)
{
	size_t at = backlog->heap.n;

	vec_push(arena, &backlog->heap, item);
	for (; at && precedes(item, backlog->heap.v[(at - 1) / 2]); at = (at - 1) / 2)
		backlog->heap.v[at] = backlog->heap.v[(at - 1) / 2];
	backlog->heap.v[at] = item;
}

static void pop_from_heap(struct backlog *backlog)
{
	struct backlog_item **heap = backlog->heap.v, *item = heap[--backlog->heap.n];
	size_t at = 0, count = backlog->heap.n;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && precedes(heap[child + 1], heap[child]);
		if (!precedes(heap[child], item))
			break;
		heap[at] = heap[child];
	}
	heap[at] = item;
}

void backlog_add(struct arena *arena, struct backlog *backlog, struct backlog_item *item)
{
	if (backlog->first && precedes(item, backlog->last)) {
		push_on_heap(arena, backlog, item);
		return;
	}
	item->next = NULL;
	*(backlog->first ? &backlog->last->next : &backlog->first) = item;
	backlog->last = item;
}

static bool heap_is_first(const struct backlog *backlog)
{
	return backlog->heap.n && (!backlog->first || precedes(backlog->heap.v[0], backlog->first));
}

struct backlog_item *backlog_peek(const struct backlog *backlog)
{
	return heap_is_first(backlog) ? backlog->heap.v[0] : backlog->first;
}

void backlog_pop(struct backlog *backlog)
{
	if (heap_is_first(backlog))
		pop_from_heap(backlog);
	else
		backlog->first = backlog->first->next;
}
