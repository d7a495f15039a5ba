// SPDX-License-Identifier: GPL-2.0
/* What core needs to know of the current thread and of the image map, for stacks and symbols. */
#include "runtime/core/search.h"
#include "runtime/user/inside/image_map.h"
#include "runtime/user/inside/inside.h"
#include "runtime/user/inside/sample.h"
#include "runtime/user/inside/snapshot.h"

bool host_in_process(struct sonde_ctx *c)
{
	return c->regs;
}

u64 host_user_pc(struct sonde_ctx *c)
{
	return sonde_p_register(c, REGISTER_PC);
}

bool host_user_is_native(struct sonde_ctx *c)
{
	const struct moment *moment = this_thread()->moment;

	(void)c;
	return !moment || !moment->is_32_bit;
}

u64 host_time_run_on(u64 thread_state)
{
	const struct moment *moment = this_thread()->moment;
	struct snapshot *snapshot = moment ? moment->snapshot : NULL;

	if (!moment || (snapshot && snapshot->n_lines && snapshot->thread_state == thread_state))
		return 0;
	if (moment->is_still && moment->is_still(moment))
		return 0;
	if (snapshot)
		snapshot->n_lines = 0;
	this_thread()->valid_lines = 0;
	return host_now_ns() - moment->time;
}

static struct image_map *the_image_map(void)
{
	return this_thread()->shared ? this_thread()->shared->image_map : NULL;
}

static bool hand_out(struct placement *placement, struct sonde_mapping *mapping)
{
	if (!load_relaxed(&placement->seen)) {
		store_relaxed(&placement->seen, true);
		if (placement->mapping.layer == SONDE_MAX_LAYER)
			sonde_run_lose(this_thread()->shared->run, SONDE_LOST_IMAGES, 1);
	}
	*mapping = placement->mapping;
	return true;
}

bool host_find_mapping(u64 address, struct sonde_mapping *mapping)
{
	const struct anchors *anchors = this_thread()->anchors;
	const struct layout *layout = anchors ? load_acquire(&anchors->layout) : NULL;
	u32 count = layout ? layout->count : 0;
	u32 at = COUNT_PASSING(i, count, layout->placements[i]->end <= address);

	return at < count && layout->placements[at]->start <= address &&
	       hand_out(layout->placements[at], mapping);
}

bool host_recall_mapping(u64 address, u32 layer, struct sonde_mapping *mapping)
{
	const struct listing *listing =
		the_image_map() ? load_acquire(zone_list(the_image_map(), address)) : NULL;

	for (; listing; listing = listing->next) {
		struct placement *placement = listing->placement;

		if (placement->mapping.layer == layer && load_relaxed(&placement->seen) &&
		    address >= placement->start && address < placement->end)
			return hand_out(placement, mapping);
	}
	return false;
}

void sonde_p_sample_process(struct sonde_ctx *c, char *out)
{
	const struct moment *moment = this_thread()->moment;

	sonde_string_copy(c, out, moment ? moment->process : "");
}

void sonde_p_print_sample_backtrace(struct sonde_ctx *c)
{
	static const struct sonde_locator nowhere;
	const struct moment *moment = this_thread()->moment;
	u64 count = moment ? moment->n_kernel_frames : 0;

	sonde_stack_start(c, -1);
	for (u64 i = 0; i < count; i++) {
		const struct sonde_frame frame = { moment->kernel_frames[i],
						   i ? SONDE_FRAME_RETURN : SONDE_FRAME_EXACT, 0 };

		if (!sonde_stack_push(c, frame))
			break;
	}
	sonde_stack_print(c, SONDE_STACK_FULL, count ? moment->kernel_symbols : &nowhere);
}

void host_name_mapping(struct sonde_ctx *c, char *out, u64 address)
{
	(void)address;
	sonde_string_copy(c, out, this_thread()->moment->mapping);
}
