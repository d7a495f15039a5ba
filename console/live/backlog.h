/* SPDX-License-Identifier: GPL-2.0 */
/* Records that wait their turn, each with the time at which it came. */
#ifndef SONDE_CONSOLE_LIVE_BACKLOG_H
#define SONDE_CONSOLE_LIVE_BACKLOG_H

#include "lib/strbuf.h"
#include "runtime/abi/record.h"

struct waiting_record {
	u64 came_at;
	struct sonde_header header; /* the rest follows */
};

/* All zeroes is an empty one. */
struct backlog {
	struct strbuf records;
	size_t taken;
};

static inline size_t backlog_size(const struct backlog *backlog)
{
	return backlog->records.len - backlog->taken;
}

static inline void backlog_add(struct backlog *backlog, const struct sonde_header *record,
			       u64 came_at)
{
	if (backlog->taken >= backlog_size(backlog)) {
		strbuf_consume(&backlog->records, backlog->taken);
		backlog->taken = 0;
	}
	strbuf_add(&backlog->records, &came_at, sizeof(came_at));
	strbuf_add(&backlog->records, record, record->size);
}

/* NULL if it is empty. The record lasts until the next is added. */
static inline const struct waiting_record *backlog_first(const struct backlog *backlog)
{
	return backlog_size(backlog) ? (const void *)(backlog->records.data + backlog->taken) :
				       NULL;
}

static inline void backlog_drop_first(struct backlog *backlog)
{
	backlog->taken += sizeof(u64) + backlog_first(backlog)->header.size;
}

#endif
