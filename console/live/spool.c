// SPDX-License-Identifier: GPL-2.0
#include "console/live/spool.h"

#include "lib/util.h"

/* What fits a CPU's cache, and a level that keeps pace with a thread that does nothing but send. */
#define BUNDLE_SIZE ((size_t)256 << 10)
#define LEVEL 1

struct bundle {
	struct bundle *next;
	size_t size, unpacked_size;
	char data[];
};

/* With room enough and data of its own making, zstd fails only for lack of memory. */
static size_t checked(size_t result)
{
	if (ZSTD_isError(result))
		out_of_memory();
	return result;
}

static void pack_newest(struct spool *spool)
{
	struct strbuf *newest = &spool->newest;
	const size_t room = ZSTD_compressBound(newest->len);
	char *packed = strbuf_reserve(newest, room);
	struct bundle *bundle;
	size_t size;

	spool->packer = spool->packer ?: ZSTD_createCCtx();
	if (!spool->packer)
		out_of_memory();
	size = checked(
		ZSTD_compressCCtx(spool->packer, packed, room, newest->data, newest->len, LEVEL));
	bundle = xrealloc(NULL, sizeof(*bundle) + size);
	*bundle = (struct bundle){ .size = size, .unpacked_size = newest->len };
	memcpy(bundle->data, packed, size);
	*(spool->first ? &spool->last->next : &spool->first) = bundle;
	spool->last = bundle;
	spool->size += size;
	newest->len = 0;
}

static void drop_first(struct spool *spool)
{
	struct bundle *bundle = spool->first;

	spool->first = bundle->next;
	spool->size -= bundle->size;
	free(bundle);
}

static void refill_oldest(struct spool *spool)
{
	const struct bundle *bundle = spool->first;
	struct strbuf *oldest = &spool->oldest;

	spool->taken = oldest->len = 0;
	if (!bundle) {
		strbuf_add(oldest, spool->newest.data, spool->newest.len);
		spool->newest.len = 0;
		return;
	}
	strbuf_set_len(oldest,
		       checked(ZSTD_decompress(strbuf_reserve(oldest, bundle->unpacked_size),
					       bundle->unpacked_size, bundle->data, bundle->size)));
	drop_first(spool);
}

void spool_deinit(struct spool *spool)
{
	while (spool->first)
		drop_first(spool);
	ZSTD_freeCCtx(spool->packer);
	strbuf_deinit(&spool->oldest);
	strbuf_deinit(&spool->newest);
}

void spool_add(struct spool *spool, const struct sonde_header *record)
{
	strbuf_add(&spool->newest, record, record->size);
	if (spool->newest.len >= BUNDLE_SIZE)
		pack_newest(spool);
}

const struct sonde_header *spool_take(struct spool *spool)
{
	const struct sonde_header *record;

	if (spool_is_empty(spool))
		return NULL;
	if (spool->taken == spool->oldest.len)
		refill_oldest(spool);
	record = (const void *)(spool->oldest.data + spool->taken);
	spool->taken += record->size;
	return record;
}
