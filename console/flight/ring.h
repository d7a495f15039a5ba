/* SPDX-License-Identifier: GPL-2.0 */
/* Text in a fixed amount of memory, where new lines take the place of the oldest. */
#ifndef SONDE_CONSOLE_FLIGHT_RING_H
#define SONDE_CONSOLE_FLIGHT_RING_H

#include "console/flight/protocol.h"

struct text_ring {
	char *data;
	size_t size;
	u64 head, tail;		       /* what is held, as offsets into all that was ever added */
	struct text_count gap;	       /* overwritten since the last piece was taken */
	struct text_count overwritten; /* in all */
};

/* The size is FLIGHT_PIECE_SIZE at least, and that is the most to add at once. */
void text_ring_init(struct text_ring *ring, size_t size);
void text_ring_deinit(struct text_ring *ring);
void text_ring_add(struct text_ring *ring, const char *text, size_t len);

/* Moves the oldest lines to a packet, with the gap before them. */
void text_ring_take(struct text_ring *ring, struct flight_packet *piece);

static inline size_t text_ring_held(const struct text_ring *ring)
{
	return ring->tail - ring->head;
}

void text_count_add(struct text_count *count, const char *text, size_t len);

#endif
