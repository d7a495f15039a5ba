// SPDX-License-Identifier: GPL-2.0
#include "runtime/user/images.h"

#include <errno.h>

#include "runtime/user/common/space.h"

#define MAX_START_WAIT_NS (120 * SONDE_SECOND)

static struct image_map *image_map;

bool images_prepare(struct inside_run *shared)
{
	u32 wants = 0;

	if (space.uses & (SONDE_USES_USER_SYMBOLS | SONDE_USES_PROBED_SYMBOL))
		wants |= SONDE_WANT_SYMBOLS;
	if (space.uses & SONDE_USES_USER_LINES)
		wants |= SONDE_WANT_LINES;
	if (!wants && !(space.uses & (SONDE_USES_MAPPINGS | SONDE_USES_LATE_SITES)))
		return true;
	shared->image_map = host_alloc(sizeof(*image_map), true);
	if (!shared->image_map)
		return false;
	shared->image_map->wants = wants;
	store_release(&image_map, shared->image_map);
	return true;
}

/* The output of begin handlers would overtake records that are still unread. */
void images_await(struct sonde_run *run)
{
	u64 deadline = host_now_ns() + MAX_START_WAIT_NS;

	while (image_map && (sonde_run_readable(run) || load_acquire(&image_map->n_awaited)) &&
	       sonde_run_is_starting(run) && host_now_ns() < deadline)
		host_wait();
}

static struct shared_image *find_awaited(u32 id)
{
	struct shared_image *image =
		load_acquire(&image_map) ? load_acquire(&image_map->newest) : NULL;

	while (image && image->core.id != id)
		image = image->older;
	return image && image->wants && !load_relaxed(&image->is_answered) ? image : NULL;
}

int images_take_table(const struct sonde_table_message *table, u32 size)
{
	struct shared_image *image;
	void *copy;

	if (table->header.size != size || !sonde_table_is_valid(table))
		return -EINVAL;
	image = find_awaited(table->image);
	if (!image)
		return -EINVAL;
	/* Without room, handlers count the names that they miss. */
	copy = host_alloc(size, false);
	if (copy)
		store_release(&image->core.table, memcpy(copy, table, size));
	store_release(&image->is_answered, true);
	__atomic_sub_fetch(&image_map->n_awaited, 1, __ATOMIC_RELEASE);
	return 0;
}

int images_take_rules(const struct sonde_rules_message *message, u32 size)
{
	struct shared_image *image = size < sizeof(*message) ? NULL : find_awaited(message->image);

	if (!image)
		return -EINVAL;
	return sonde_image_take_rules(&image->core, message, size) ? 0 : -ENOMEM;
}
