// SPDX-License-Identifier: GPL-2.0
/* Serves the primitives of stacks and symbols. */
#include "lib/proc.h"
#include "runtime/bpf/common/symbols.h"
#include "runtime/bpf/sources/source.h"

static u64 stacks_need(const struct sonde_run *run __maybe_unused,
		       struct site_list sites __maybe_unused)
{
	return sizeof(struct kernel_memos);
}

static bool any_site(bool (*test)(const struct sonde_site *site))
{
	for (u32 i = 0; i < bpf_run->n_sites; i++)
		if (test(&bpf_run->sites[i]))
			return true;
	return false;
}

static bool is_timer(const struct sonde_site *site)
{
	return site_is(site, TIMED);
}

static int prepare_stacks(struct site_list sites __maybe_unused)
{
	struct kernel_memos *memos = heap_alloc(sizeof(*memos));

	bpf_define("kernel_memos", (s64)memos);
	bpf_define("max_trace", kernel_setting("perf_event_max_stack") ?: S64_MAX);
	bpf_define("has_timers", any_site(is_timer));
	return memos ? 0 : source_fail(NULL, "not enough memory to arm the probes");
}

const struct event_source stacks_service = {
	.id = NO_SOURCE,
	.need = stacks_need,
	.prepare = prepare_stacks,
};
