// SPDX-License-Identifier: GPL-2.0
/* Sites on the tracepoints of the kernel, and of its modules as they come. */
#include <bpf/bpf.h>
#include <errno.h>

#include "runtime/bpf/sources/event_fields.h"
#include "runtime/bpf/sources/kernel_code/modules.h"
#include "runtime/bpf/sources/kernel_code/sharing.h"
#include "runtime/bpf/sources/kernel_code/stubs.h"

/* So many get programs of their own, which are faster to hit and much slower to load. */
#define FEW_TRACEPOINTS 12

static struct site_groups groups;
static struct sharer *sharers; /* one for each group, if they have stubs */

static u64 tracepoints_need(const struct sonde_run *run __maybe_unused, struct site_list sites)
{
	return stubs_need() + sites.n * MODULE_WATCH_NEED + event_fields_need(sites);
}

static int prepare_tracepoints(struct site_list sites)
{
	if (groups_create(&groups, sites, false) || event_fields_prepare(&groups))
		return -1;
	groups_fix(&groups);
	return groups.n > FEW_TRACEPOINTS ? stubs_prepare(groups.n) : 0;
}

/* Such a group always gets a program of its own. */
static bool reads_fields(const struct site_group *group)
{
	return group->detail;
}

static int load_shared(void)
{
	const struct program_request request = {
		{ ENTRY_HIT, "on_tracepoint_stub", .gives_address = true },
		.type = BPF_PROG_TYPE_RAW_TRACEPOINT,
	};
	struct sharers all = {};
	struct failure why;
	BPF_LOCKED;

	sharers = arena_array(&bpf_arena, struct sharer, groups.n);
	for (u32 i = 0; i < groups.n; i++) {
		if (reads_fields(&groups.v[i]))
			continue;
		group_each(member, &groups.v[i])
			sharer_add_handler(&sharers[i], member->site->handler);
		vec_push(&bpf_arena, &all, &sharers[i]);
	}
	return all.n && sharers_load(all, request, &why) ? source_fail_with(NULL, &why) : 0;
}

static u32 count_arguments(const struct site_group *group)
{
	u32 count = 0;

	group_each(member, group)
		count = MAX(count, (u32)member->site->param[0]);
	return count;
}

/* Returns the program to attach, or -1 after source_fail(). */
static int load_for_group(const struct site_group *group)
{
	struct program_request request = {
		{ ENTRY_HIT, reads_fields(group) ? "on_tracepoint_with_fields" : "on_tracepoint",
		  (u64)group, .n_words = count_arguments(group) },
		.type = BPF_PROG_TYPE_RAW_TRACEPOINT,
	};
	struct failure why;
	int program;

	if (sharers && !reads_fields(group)) {
		program =
			stub_load(group, request.entry.n_words, sharers[group - groups.v].program);
		if (program < 0)
			failure_set_errno(&why, "cannot load a BPF program for the tracepoint");
	} else {
		bool *handlers = handlers_create();

		handlers_add_group(handlers, group);
		request.entry.handlers = handlers;
		program = program_load(&request, &why);
	}
	return program < 0 ? source_fail_with(group_site(group), &why) : program;
}

static int arm_group(struct site_group *group, const struct kernel_module *module)
{
	struct failure why;
	int program, link;

	if (is_of_other_build(group_site(group), module))
		return group_refuse_build(&groups, group);
	if (reads_fields(group) && event_fields_attach(group, &why))
		return module && kernel_module_has_gone(module) ?
			       0 :
			       group_refuse(&groups, group, "%s", why.cause);
	program = load_for_group(group);
	if (program < 0)
		return -1;
	link = bpf_raw_tracepoint_open(site_text(group_site(group)->symbol), program);
	if (link < 0 && module && kernel_module_has_gone(module))
		return 0;
	if (link < 0)
		return group_refuse(
			&groups, group, "%s",
			link == -ENOENT ?
				"there is no such tracepoint now, or none that BPF can attach to" :
				strerror(-link));
	keep_attachment(link);
	return 0;
}

static int arm_object(const struct kernel_module *module)
{
	vec_each_ref(group, &groups)
		if (site_is_in(group_site(group), module) && arm_group(group, module))
			return -1;
	return 0;
}

/*
 * A link keeps its module from being removed. But one whose init function fails is freed all the
 * same, and would leave the link dangling.
 */
static int arm_tracepoints(void)
{
	static const struct module_follower follower = { arm_object, .waits_for_init = true };

	if ((groups.n > FEW_TRACEPOINTS && load_shared()) || arm_object(NULL))
		return -1;
	vec_each_ref(group, &groups)
		if (!site_is_in(group_site(group), NULL) &&
		    module_follow(site_text(group_site(group)->object), &follower))
			return -1;
	return 0;
}

const struct event_source tracepoint_source = {
	.id = SONDE_SOURCE_TRACEPOINT,
	.need = tracepoints_need,
	.prepare = prepare_tracepoints,
	.arm = arm_tracepoints,
	.poll = modules_poll,
};
