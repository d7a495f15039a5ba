// SPDX-License-Identifier: GPL-2.0
/* Enters a process in the image map, before it runs any of the code that it has just mapped. */
#include <unistd.h>

#include "runtime/user/inside/image_map.h"
#include "runtime/user/tracer/tracer.h"
#include "runtime/user/common/run.h"

#define MAX_WAIT_NS (5 * SONDE_SECOND)
#define MAX_UNREAD_NS (SONDE_SECOND / 2)
#define POLL_US 500
#define MAX_IMAGE_SIZE (1ULL << 36)

#define each_zone(zone, placement)                                                             \
	for (u64 zone = (placement)->start / ZONE_SIZE * ZONE_SIZE; (zone) < (placement)->end; \
	     (zone) += ZONE_SIZE)

/* Returns an equal one if there is one, and else gives this one a layer that has room for it. */
static struct placement *find_equal(struct placement *wanted)
{
	u64 taken = 0;

	each_zone(zone, wanted) {
		const struct listing *listing = *zone_list(tracer.shared->image_map, zone);

		for (; listing; listing = listing->next) {
			struct placement *old = listing->placement;

			if (old->mapping.image == wanted->mapping.image &&
			    old->start == wanted->start)
				return old;
			if (old->start < wanted->end && wanted->start < old->end)
				taken |= 1ULL << old->mapping.layer;
		}
	}
	wanted->mapping.layer = MIN(__builtin_ctzll(~taken), SONDE_MAX_LAYER);
	return NULL;
}

static struct placement *place(struct placement wanted)
{
	struct placement *placement = find_equal(&wanted);
	u64 n_zones = (wanted.end - wanted.start) / ZONE_SIZE + 2;
	struct listing *listing;

	if (placement)
		return placement;
	placement = host_alloc(sizeof(*placement) + n_zones * sizeof(*listing), false);
	if (!placement) {
		sonde_run_lose(tracer.run, SONDE_LOST_IMAGES, 1);
		return NULL;
	}
	*placement = wanted;
	listing = (struct listing *)(placement + 1);
	each_zone(zone, placement) {
		const struct listing **list = zone_list(tracer.shared->image_map, zone);

		*listing = (struct listing){ *list, placement };
		store_release(list, listing++);
	}
	return placement;
}

/* Output is backed up so far that the console has not even had the question. */
static bool console_is_stuck(void)
{
	return host_now_ns() - tracer.awaits_tables_since > MAX_UNREAD_NS &&
	       sonde_cpu_has_unread(sonde_run_cpu(tracer.run, CPU_OF_TRACER));
}

/* After a wait in vain, there is no other until the console has caught up: it may be stopped. */
bool tables_are_due(void)
{
	const struct image_map *image_map = tracer.shared->image_map;

	return image_map && load_acquire(&image_map->n_awaited) && sonde_run_is_live(tracer.run) &&
	       host_now_ns() - tracer.awaits_tables_since < MAX_WAIT_NS;
}

struct placement *place_mapping(pid_t pid, pid_t tid, const struct mapping *code, u64 lowest)
{
	struct sonde_image *image = image_of_mapping(tid, code);
	struct placement *placement;
	struct placement wanted = { .mapping.image = image };

	if (!image || !follows_mappings() ||
	    !sonde_image_bias(image, code->start, code->end - code->start, code->offset,
			      &wanted.mapping.bias))
		return NULL;
	wanted.start = wanted.mapping.bias + image->start;
	wanted.end = wanted.mapping.bias + image->end;
	if (wanted.start < lowest || (s64)(wanted.start | wanted.end) < 0 ||
	    wanted.end - wanted.start - 1 > MAX_IMAGE_SIZE)
		return NULL;
	placement = place(wanted);
	/* Any handler may name an address of the target. */
	if (placement && sonde_run_has_target(tracer.run, pid))
		store_relaxed(&placement->seen, true);
	return placement;
}

/* The agent may need the hits to map more, before it can take an answer. */
static void await_console(void)
{
	requests_serve_hits();
	usleep(POLL_US);
}

/* The console answers in order. Without its answer, the process would run unprobed code. */
static void await_sites(void)
{
	u64 deadline = host_now_ns() + SONDE_SITES_PATIENCE_SECONDS * SONDE_SECOND;
	const struct shared_image *image = tracer.awaits_sites;

	tracer.awaits_sites = NULL;
	while (image && !load_acquire(&image->is_answered) &&
	       (sonde_run_is_live(tracer.run) || sonde_run_is_starting(tracer.run))) {
		if (host_now_ns() > deadline ||
		    (console_is_stuck() && sonde_run_is_live(tracer.run))) {
			tell(NOTICE_ERROR, NULL,
			     "the console did not say in time whether to probe %s",
			     image->core.name);
			return;
		}
		await_console();
	}
}

static bool is_same(const struct layout *layout, struct placement **placements, u32 count)
{
	return layout && layout->count == count &&
	       !memcmp(layout->placements, placements, count * sizeof(void *));
}

void update_layout(const struct task *task, const struct mappings *mappings)
{
	struct arena arena __cleanup(arena_deinit) = {};
	VEC(struct placement *) found = {};
	struct layout *layout;

	if (!tracer.shared->image_map)
		return;
	vec_each_ref(mapping, mappings) {
		struct placement *placement = place_mapping(task->pid, task->tid, mapping,
							    found.n ? vec_last(&found)->end : 0);

		if (placement)
			vec_push(&arena, &found, placement);
	}
	await_sites();
	if (!found.n || is_same(task->memory->layout, found.v, found.n))
		return;
	task->memory->layout = layout =
		host_alloc(sizeof(*layout) + found.n * sizeof(void *), false);
	if (!layout) {
		sonde_run_lose(tracer.run, SONDE_LOST_IMAGES, 1);
		return;
	}
	layout->count = found.n;
	memcpy(layout->placements, found.v, found.n * sizeof(void *));
	while (tables_are_due() && !console_is_stuck())
		await_console();
}
