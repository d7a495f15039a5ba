/* SPDX-License-Identifier: GPL-2.0 */
/* Records that wait their turn, each with the time at which it came. */
#ifndef SONDE_CONSOLE_LIVE_RECORD_QUEUE_H
#define SONDE_CONSOLE_LIVE_RECORD_QUEUE_H

#include "lib/strbuf.h"
#include "runtime/abi/record.h"

struct waiting_record {
	u64 came_at;
	struct sonde_header header; /* the rest follows */
};

/* All zeroes is an empty one. */
struct record_queue {
	struct strbuf records;
	size_t taken;
};

static inline size_t record_queue_size(const struct record_queue *queue)
{
	return queue->records.len - queue->taken;
}

static inline void record_queue_add(struct record_queue *queue, const struct sonde_header *record,
				    u64 came_at)
{
	if (queue->taken >= record_queue_size(queue)) {
		strbuf_consume(&queue->records, queue->taken);
		queue->taken = 0;
	}
	strbuf_add(&queue->records, &came_at, sizeof(came_at));
	strbuf_add(&queue->records, record, record->size);
}

/* NULL if it is empty. The record lasts until the next is added. */
static inline const struct waiting_record *record_queue_first(const struct record_queue *queue)
{
	return record_queue_size(queue) ? (const void *)(queue->records.data + queue->taken) : NULL;
}

static inline void record_queue_drop_first(struct record_queue *queue)
{
	queue->taken += sizeof(u64) + record_queue_first(queue)->header.size;
}

#endif
