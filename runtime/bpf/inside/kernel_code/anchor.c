// SPDX-License-Identifier: GPL-2.0
/* Where the kernel, a module, or a file in the current process has been loaded. */
#include "runtime/bpf/common/anchor.h"
#include "runtime/bpf/common/modules.h"
#include "runtime/bpf/inside/hit.h"

#define ANCHORS ((const struct anchor *)SETTING(anchors))
#define OTHER_BUILD "is another build than the script was compiled for"

static u64 find_in_module(const struct module_anchor *anchor, const char **problem)
{
	const struct module_watch *watch = anchor->watch;

	if (!load_acquire(&watch->module) || load_acquire(&anchor->load) != watch->n_loads) {
		*problem = "is not loaded";
		return 0;
	}
	if (!anchor->is_other_build)
		*problem = "has freed that part of itself, or keeps no symbol for it";
	return anchor->address;
}

static OUT_OF_LINE s64 find_elsewhere(struct sonde_ctx *c, const struct anchor *anchor)
{
	union sonde_value values[] = { { .s = sonde_run_text(THE_RUN, anchor->site->point) },
				       { .s = OTHER_BUILD } };
	u64 address = 0;

	if (anchor->in_module)
		address = find_in_module(anchor->in_module, &values[1].s);
	else if (SETTING(has_file_anchors) && anchor->in_file)
		address = file_anchor_find(c, anchor->site, anchor->in_file, &values[1].s);
	if (!address)
		sonde_fail(c, SONDE_ERROR_FAULT, "%s %s", values);
	return (s64)address;
}

s64 sonde_p_anchor(struct sonde_ctx *c, s64 index)
{
	if (unlikely((u64)index >= (u64)SETTING(n_anchors))) {
		sonde_fail(c, SONDE_ERROR_VALUE, "there is no such anchor", NULL);
		return 0;
	}
	return (s64)ANCHORS[index].address ?: find_elsewhere(c, &ANCHORS[index]);
}
