// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/uprobes/attach.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/bpf/common/uprobe.h"

#define UPROBE_PMU "/sys/bus/event_source/devices/uprobe/type"
#define PMU_RETURNS 1
#define PMU_SEMAPHORE_SHIFT 32
#define MULTI_RETURNS 1

/* From Linux 6.6 on, this is part of union bpf_attr. */
struct multi_link {
	u32 program, target, attach_type, flags;
	u64 path, offsets, semaphores, cookies;
	u32 count, uprobe_flags, process, padding;
};

struct attaching {
	struct site_groups *all;
	const struct probed_file *file;
	int program;
	bool lands; /* the program is to run where the replaced return address is reached */
};

enum bpf_attach_type uprobes_attach_type(void)
{
	return kernel_has("bpf_uprobe_multi_link.path") ?
		       kernel_enumerator("BPF_TRACE_UPROBE_MULTI") :
		       0;
}

static u64 semaphore_of(const struct site_group *group)
{
	group_each(member, group)
		if (member->site->param[SONDE_PARAM_SEMAPHORE])
			return member->site->param[SONDE_PARAM_SEMAPHORE];
	return 0;
}

static u64 cookie_of(const struct attaching *how, const struct site_group *group)
{
	return (u64)group + (how->lands ? COOKIE_LANDS : 0);
}

static int link_many(const struct attaching *how, struct site_group **groups, u32 count)
{
	autofree u64 *offsets = xzalloc(3 * count * sizeof(u64));
	u64 *semaphores = offsets + count, *cookies = semaphores + count;
	struct multi_link link = {
		.program = how->program,
		.attach_type = uprobes_attach_type(),
		.path = (u64)how->file->path,
		.offsets = (u64)offsets,
		.semaphores = (u64)semaphores,
		.cookies = (u64)cookies,
		.count = count,
		.uprobe_flags = how->lands ? MULTI_RETURNS : 0,
	};

	for (u32 i = 0; i < count; i++) {
		offsets[i] = group_site(groups[i])->offset;
		semaphores[i] = semaphore_of(groups[i]);
		cookies[i] = cookie_of(how, groups[i]);
	}
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof(link));
}

static u32 pmu_type(void)
{
	static u32 type;
	STRBUF(text);

	if (!type && !file_read(UPROBE_PMU, &text, KIB))
		type = strtoul(text.data, NULL, 10);
	return type;
}

/* The program runs on all processors, whichever the event is for. The link holds on to that. */
static int link_one(const struct attaching *how, const struct site_group *group)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie_of(how, group));
	struct perf_event_attr attributes = {
		.type = pmu_type(),
		.size = sizeof(attributes),
		.config =
			semaphore_of(group) << PMU_SEMAPHORE_SHIFT | (how->lands ? PMU_RETURNS : 0),
		.uprobe_path = (u64)how->file->path,
		.probe_offset = group_site(group)->offset,
		.disabled = true,
	};
	autoclose int event = probe_event_open(&attributes);

	return event < 0 ? -1 : bpf_link_create(how->program, event, BPF_PERF_EVENT, &options);
}

static int refuse(const struct attaching *how, struct site_group *group, int error)
{
	if (error == EACCES || error == EPERM)
		return source_fail(group_site(group),
				   "this kernel lets only those with CAP_SYS_ADMIN probe programs; "
				   "run as root, or use --runtime=user");
	if (error == EMFILE)
		return source_fail(group_site(group),
				   "each probe takes a file descriptor, and there are no more; "
				   "probe fewer places, or raise `ulimit -Hn`");
	return refuse_probe(how->all, group, error);
}

/* One instruction that the kernel will not have fails a whole link, so that is tried in halves. */
static int attach_range(const struct attaching *how, struct site_group **groups, u32 count)
{
	const bool has_multi = uprobes_attach_type();
	const u32 half = count / 2;
	int link = -1;

	if (!count)
		return 0;
	if (has_multi)
		link = link_many(how, groups, count);
	else if (count == 1)
		link = link_one(how, *groups);
	if (link >= 0) {
		keep_slow_attachment(link);
		return 0;
	}
	if (count == 1)
		return refuse(how, *groups, errno);
	return attach_range(how, groups, half) ?: attach_range(how, groups + half, count - half);
}

static int attach_some(const struct attaching *how, struct group_list list)
{
	struct arena scratch __cleanup(arena_deinit) = {};
	struct group_list chosen = {};

	vec_each(group, &list)
		if (!group->is_refused && (!how->lands || group_leaps(group)))
			vec_push(&scratch, &chosen, group);
	return attach_range(how, chosen.v, chosen.n);
}

int uprobes_attach(struct site_groups *all, struct group_list list, const struct probed_file *file,
		   int program)
{
	if (!uprobes_attach_type() && !pmu_type())
		return source_fail(group_site(list.v[0]),
				   "this kernel has no uprobes, or /sys is not mounted; "
				   "use --runtime=user");
	return attach_some(&(struct attaching){ all, file, program, true }, list) ?:
		       attach_some(&(struct attaching){ all, file, program, false }, list);
}
