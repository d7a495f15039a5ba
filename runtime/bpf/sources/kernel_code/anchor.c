// SPDX-License-Identifier: GPL-2.0
/* Finds where the anchors lie: those of the kernel at once, and of a module whenever it loads. */
#include "runtime/bpf/common/anchor.h"
#include "runtime/bpf/sources/kernel_code/modules.h"

static struct anchor *anchors;
static u32 n_anchors;

static u64 anchors_need(const struct sonde_run *run __maybe_unused, struct site_list sites)
{
	return sites.n * (sizeof(struct anchor) + CACHE_LINE + MODULE_WATCH_NEED);
}

static int locate_in_module(const struct kernel_module *module)
{
	for (struct anchor *anchor = anchors; anchor < anchors + n_anchors; anchor++) {
		struct module_anchor *state = anchor->in_module;

		if (!state || state->watch != module->watch)
			continue;
		state->is_other_build = is_of_other_build(anchor->site, module);
		state->address = state->is_other_build ?
					 0 :
					 module_symbol(module, site_text(anchor->site->symbol));
		store_release(&state->load, module->load);
	}
	return 0;
}

static int prepare_anchor(struct anchor *anchor)
{
	const char *object = site_text(anchor->site->object);
	struct failure why;

	if (object[0] == '/') {
		bpf_define("has_file_anchors", true);
		return file_anchor_prepare(anchor->site, &anchor->in_file);
	}
	if (!object[0]) {
		if (is_of_other_build(anchor->site, NULL) ||
		    !find_constant("symbol " SONDE_KERNEL_ANCHOR, (s64 *)&anchor->address, &why))
			return 0;
		return source_fail_with(NULL, &why);
	}
	anchor->in_module = heap_alloc(sizeof(*anchor->in_module));
	if (!anchor->in_module)
		return source_fail(NULL, "not enough memory to arm the probes");
	anchor->in_module->watch = module_watch(object);
	return anchor->in_module->watch ? 0 : -1;
}

static int prepare_anchors(struct site_list sites)
{
	anchors = heap_alloc(sites.n * sizeof(*anchors));
	if (!anchors)
		return source_fail(NULL, "not enough memory to arm the probes");
	vec_each(site, &sites) {
		anchors[n_anchors].site = site;
		if (prepare_anchor(&anchors[n_anchors++]))
			return -1;
	}
	heap_fix(anchors, n_anchors * sizeof(*anchors));
	bpf_define("anchors", (s64)anchors);
	bpf_define("n_anchors", n_anchors);
	return 0;
}

static int arm_anchors(void)
{
	static const struct module_follower follower = { .arrive = locate_in_module };

	for (const struct anchor *anchor = anchors; anchor < anchors + n_anchors; anchor++)
		if (anchor->in_module && module_follow(anchor->in_module->watch->name, &follower))
			return -1;
	return 0;
}

const struct event_source anchor_source = {
	.id = SONDE_SOURCE_ANCHOR,
	.need = anchors_need,
	.prepare = prepare_anchors,
	.arm = arm_anchors,
	.poll = modules_poll,
};
