// SPDX-License-Identifier: GPL-2.0
#include "runtime/user/images.h"

#include <errno.h>

#include "runtime/user/space.h"

/* Only the pages that are used cost anything. */
#define RESERVE_SIZE (512ULL << 20)
#define MAX_START_WAIT_NS (120 * SONDE_SECOND)

static struct atlas *atlas;

bool images_prepare(struct inside_run *shared)
{
	u32 wants = 0;

	if (space.uses & (SONDE_USES_USER_SYMBOLS | SONDE_USES_PROBED_SYMBOL))
		wants |= SONDE_WANT_SYMBOLS;
	if (space.uses & SONDE_USES_USER_LINES)
		wants |= SONDE_WANT_LINES;
	if (!wants && !(space.uses & SONDE_USES_MAPPINGS))
		return true;
	if (!space_reserve(RESERVE_SIZE))
		return false;
	shared->atlas = host_alloc(sizeof(*atlas), true);
	shared->atlas->wants = wants;
	shared->atlas->areas = space.start + SPACE_AREAS;
	shared->atlas->areas_end = space.start + SPACE_SIZE;
	store_release(&atlas, shared->atlas);
	return true;
}

/* The output of begin handlers would overtake records that are still unread. */
void images_await(struct sonde_run *run)
{
	u64 deadline = host_now_ns() + MAX_START_WAIT_NS;

	while (atlas && (sonde_run_readable(run) || load_acquire(&atlas->n_awaited)) &&
	       sonde_run_is_starting(run) && host_now_ns() < deadline)
		host_wait();
}

int images_take_table(const struct sonde_table_message *table, u32 size)
{
	struct atlas_image *image = load_acquire(&atlas) ? load_acquire(&atlas->newest) : NULL;
	void *copy;

	if (table->header.size != size || !sonde_table_is_valid(table))
		return -EINVAL;
	while (image && image->core.id != table->image)
		image = image->older;
	if (!image || image->core.table || !atlas->wants)
		return -EINVAL;
	/* Without room, handlers count the names that they miss. */
	copy = host_alloc(size, false);
	if (copy)
		store_release(&image->core.table, memcpy(copy, table, size));
	__atomic_sub_fetch(&atlas->n_awaited, 1, __ATOMIC_RELEASE);
	return 0;
}
