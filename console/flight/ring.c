// SPDX-License-Identifier: GPL-2.0
#include "console/flight/ring.h"

void text_ring_init(struct text_ring *ring, size_t size)
{
	*ring = (struct text_ring){ .data = xzalloc(size), .size = size };
}

void text_ring_deinit(struct text_ring *ring)
{
	free(ring->data);
}

void text_count_add(struct text_count *count, const char *text, size_t len)
{
	const char *end = text + len;

	count->bytes += len;
	for (; (text = memchr(text, '\n', end - text)); text++)
		count->lines++;
}

/* Parts a line only if it is longer than a piece, or its end is yet to come. */
static size_t take_lines(struct text_ring *ring, char to[FLIGHT_PIECE_SIZE])
{
	size_t len = MIN(text_ring_held(ring), FLIGHT_PIECE_SIZE);
	size_t at = ring->head % ring->size, first = MIN(len, ring->size - at);
	const char *newline;

	memcpy(to, ring->data + at, first);
	memcpy(to + first, ring->data, len - first);
	newline = memrchr(to, '\n', len);
	if (newline)
		len = newline + 1 - to;
	ring->head += len;
	return len;
}

void text_ring_take(struct text_ring *ring, struct flight_packet *piece)
{
	piece->len = take_lines(ring, piece->text);
	piece->overwritten = ring->gap;
	ring->gap = (struct text_count){};
}

static void drop_oldest(struct text_ring *ring)
{
	char text[FLIGHT_PIECE_SIZE];
	size_t len = take_lines(ring, text);

	text_count_add(&ring->gap, text, len);
	text_count_add(&ring->overwritten, text, len);
}

void text_ring_add(struct text_ring *ring, const char *text, size_t len)
{
	size_t at = ring->tail % ring->size, first = MIN(len, ring->size - at);

	while (text_ring_held(ring) + len > ring->size)
		drop_oldest(ring);
	memcpy(ring->data + at, text, first);
	memcpy(ring->data, text + first, len - first);
	ring->tail += len;
}
