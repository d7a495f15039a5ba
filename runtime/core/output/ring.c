/* SPDX-License-Identifier: GPL-2.0 */
#include "runtime/core/output/ring.h"

static u64 padding_before(const struct ring *ring, u32 size)
{
	u64 left = ring->size - (ring->next & (ring->size - 1));

	return size > left ? left : 0;
}

static void *append(struct ring *ring, u16 type, u32 size)
{
	struct sonde_header *record = ring_at(ring, ring->next);

	*record = (struct sonde_header){ .size = size, .type = type };
	ring->next += size;
	return record;
}

void *sonde_ring_add(struct ring *ring, u16 type, u32 size, u64 spare)
{
	u32 total = ring->open ? size : size + (u32)sizeof(struct batch);
	u64 padding = padding_before(ring, total);

	if (ring->next + padding + total + spare > load_acquire(&ring->tail) + ring->size)
		return NULL;
	if (padding)
		append(ring, RING_PADDING, (u32)padding);
	if (!ring->open)
		ring->open = append(ring, RING_BATCH, sizeof(struct batch));
	return append(ring, type, size);
}

void sonde_ring_publish(struct ring *ring, u64 stamp)
{
	if (ring->open) {
		stamp = MAX(stamp, ring->last_stamp);
		ring->open->stamp = stamp;
		ring->open = NULL;
		store_release(&ring->head, ring->next);
		store_release(&ring->last_stamp, stamp);
	}
	store_release(&ring->stamping, false);
}
