// SPDX-License-Identifier: GPL-2.0
/* Sites on tracepoints, each group with a program of its own. */
#include <bpf/bpf.h>
#include <errno.h>

#include "runtime/bpf/sources/source.h"

static struct site_groups groups;

static int prepare_tracepoints(struct site_list sites)
{
	if (groups_create(&groups, sites, false))
		return -1;
	groups_fix(&groups);
	return 0;
}

static int arm_group(struct site_group *group)
{
	bool *handlers = handlers_create();
	struct program_request request = {
		{ ENTRY_HIT, "on_tracepoint", (u64)group, .handlers = handlers },
		.type = BPF_PROG_TYPE_RAW_TRACEPOINT,
	};
	struct failure why;
	int program, link;

	handlers_add_group(handlers, group);
	group_each(member, group)
		request.entry.n_words = MAX(request.entry.n_words, (u32)member->site->param[0]);
	program = program_load(&request, &why);
	if (program < 0)
		return source_fail_with(group_site(group), &why);
	link = bpf_raw_tracepoint_open(site_text(group_site(group)->symbol), program);
	if (link < 0)
		return group_refuse(&groups, group, "%s",
				    errno == ENOENT ? "there is no such tracepoint now" :
						      strerror(errno));
	keep_attachment(link);
	return 0;
}

static int arm_tracepoints(void)
{
	vec_each_ref(group, &groups)
		if (arm_group(group))
			return -1;
	return 0;
}

const struct event_source tracepoint_source = {
	.id = SONDE_SOURCE_TRACEPOINT,
	.prepare = prepare_tracepoints,
	.arm = arm_tracepoints,
};
