/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring of records, with one writer and one reader. The records of one hit are a batch, which the
 * reader sees all at once, under the time at which the hit ended.
 */
#ifndef SONDE_CORE_OUTPUT_RING_H
#define SONDE_CORE_OUTPUT_RING_H

#include "runtime/core/base.h"
#include "runtime/abi/record.h"

/* Types of records that never leave the ring. */
#define RING_PADDING 0xffff /* up to the end of the memory, so that no record wraps */
#define RING_BATCH 0xfffe

struct batch {
	struct sonde_header header;
	u64 stamp;
};

/* Positions count bytes from the start of the run. */
struct ring {
	char *memory;
	u64 size;	    /* a power of two */
	u64 next;	    /* where the writer is */
	struct batch *open; /* the batch being written, or NULL */
	u64 head;	    /* the end of the published batches */
	u64 last_stamp;
	u32 stamping; /* a batch is about to be published, with last_stamp or a later one */

	u64 tail CACHE_ALIGNED; /* where the reader is */
};

static inline struct sonde_header *ring_at(const struct ring *ring, u64 position)
{
	return (struct sonde_header *)(ring->memory + (position & (ring->size - 1)));
}

/* For a writer that is soon to go on: the reader's CPU has had these lines last. */
static inline void ring_prefetch(const struct ring *ring)
{
	__builtin_prefetch(ring_at(ring, ring->next + 4ULL * CACHE_LINE), 1);
	__builtin_prefetch(ring_at(ring, ring->next + 5ULL * CACHE_LINE), 1);
}

/* For the writer. */
static inline u64 ring_room(const struct ring *ring)
{
	return load_acquire(&ring->tail) + ring->size - ring->next;
}

/*
 * Adds a record to the open batch and fills in its header, unless that would leave less than spare
 * bytes free. size is a multiple of 8.
 */
void *sonde_ring_add(struct ring *ring, u16 type, u32 size, u64 spare);

/* Takes back the record that was added last. */
static inline void ring_retract(struct ring *ring, const struct sonde_header *record)
{
	ring->next -= record->size;
}

/* Takes back all that has not been published. */
static inline void ring_abandon_batch(struct ring *ring)
{
	ring->next = ring->head;
	ring->open = NULL;
}

/* Keeps the reader from going past this ring's last stamp, until the next batch is published. */
static inline void ring_start_stamping(struct ring *ring)
{
	/* An exchange, for its barrier: the reader must see this before the clock is read. */
	(void)__atomic_exchange_n(&ring->stamping, true, __ATOMIC_SEQ_CST);
}

/* Hands the open batch to the reader. A ring's stamps never go back, even if the clock does. */
void sonde_ring_publish(struct ring *ring, u64 stamp);

/* The reader's view of a ring that has something in it. */
struct ring_cursor {
	struct ring *ring;
	u64 position, end;
	u64 stamp; /* of the batch at position */
};

#endif
