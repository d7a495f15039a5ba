/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where processes have their images, in shared memory. Only the tracer adds to it, and nothing is
 * ever taken out, so handlers need no lock and can name an address after its process has gone.
 */
#ifndef SONDE_USER_INSIDE_IMAGE_MAP_H
#define SONDE_USER_INSIDE_IMAGE_MAP_H

#include "runtime/core/base.h"
#include "runtime/core/stacks/user_stack.h"

/* Processes that have one image at one address share this. None overlaps another in its layer. */
struct placement {
	struct sonde_mapping mapping;
	u64 start, end;
	bool seen; /* by a handler */
};

/* What one process has mapped at one time. */
struct layout {
	u32 count;
	struct placement *placements[]; /* in order of address */
};

/* A placement is listed for each zone of addresses that it touches. */
#define ZONE_SIZE (16ULL << 20)
#define N_ZONE_LISTS 16384

struct listing {
	const struct listing *next;
	struct placement *placement;
};

struct shared_image {
	struct sonde_image core;
	struct shared_image *older;
	u32 wants; /* enum sonde_image_want */
	bool is_answered;
};

struct image_map {
	u32 wants;     /* of every image */
	u32 n_awaited; /* tables that the console has yet to send */
	struct shared_image *newest;
	const struct listing *zones[N_ZONE_LISTS];
};

static inline const struct listing **zone_list(struct image_map *image_map, u64 address)
{
	return &image_map->zones[address / ZONE_SIZE % N_ZONE_LISTS];
}

#endif
