/* SPDX-License-Identifier: GPL-2.0 */
/* Records that have come faster than they can be shown. They wait compressed. */
#ifndef SONDE_CONSOLE_LIVE_SPOOL_H
#define SONDE_CONSOLE_LIVE_SPOOL_H

#include <zstd.h>

#include "lib/strbuf.h"
#include "runtime/abi/record.h"

/* All zeroes is an empty one. */
struct spool {
	struct strbuf oldest, newest; /* the records before the bundles, and after them */
	size_t taken;		      /* of the oldest */
	struct bundle *first, *last;
	size_t size; /* of the bundles */
	ZSTD_CCtx *packer;
};

void spool_deinit(struct spool *spool);

static inline bool spool_is_empty(const struct spool *spool)
{
	return spool->taken == spool->oldest.len && !spool->first && !spool->newest.len;
}

void spool_add(struct spool *spool, const struct sonde_header *record);
/* Returns NULL if there is none. The record lasts until the next is taken. */
const struct sonde_header *spool_take(struct spool *spool);

#endif
