// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/event_fields.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/bpf/sources/perf/cpu_event.h"
#include "runtime/core/events/event_record.h"

static u64 size_of_records(void)
{
	return sizeof(struct event_record) * EVENT_RECORD_LEVELS * possible_processors();
}

u64 event_fields_need(struct site_list sites)
{
	vec_each(site, &sites)
		if (sonde_site_event_system(site))
			return size_of_records();
	return 0;
}

int event_fields_prepare(struct site_groups *groups)
{
	bool is_needed = false;
	void *records;

	vec_each_ref(group, groups) {
		group_each(member, group)
			if (sonde_site_event_system(member->site))
				group->detail = (void *)member->site;
		is_needed |= group->detail != NULL;
	}
	if (!is_needed)
		return 0;
	records = heap_alloc(size_of_records());
	if (!records)
		return source_fail(NULL, "not enough memory to arm the probes");
	bpf_define("event_records", (s64)records);
	return 0;
}

/* Where tracefs is not mounted, a mount that is attached nowhere will do, and leaves no trace. */
static int open_events(void)
{
	int events = open("/sys/kernel/tracing/events", O_PATH | O_CLOEXEC);
	autoclose int setup = events < 0 ? fsopen("tracefs", FSOPEN_CLOEXEC) : -1;
	autoclose int root = -1;

	if (setup < 0 || fsconfig(setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return events;
	root = fsmount(setup, FSMOUNT_CLOEXEC, 0);
	return root < 0 ? -1 : openat(root, "events", O_PATH | O_CLOEXEC);
}

static int find_id(const struct sonde_site *site, u64 *id, struct failure *why)
{
	autofree char *path = xasprintf("%s/%s/id", site_text(sonde_site_event_system(site)),
					site_text(site->symbol));
	autoclose int events = open_events();
	autoclose int fd = events < 0 ? -1 : openat(events, path, O_RDONLY | O_CLOEXEC);
	char text[32] = "";

	if (fd < 0 || read(fd, text, sizeof(text) - 1) <= 0)
		return fail_errno(why, "its fields need tracefs, which cannot be read");
	*id = strtoull(text, NULL, 10);
	return 0;
}

/* It need not be enabled. */
static int open_event(const struct sonde_site *site, struct failure *why)
{
	struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr), .disabled = 1 };
	int fd;

	if (find_id(site, &attr.config, why))
		return -1;
	fd = probe_event_open(&attr);
	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return fail(why, "its fields need a perf event: %s", why_perf_is_forbidden());
	return fd < 0 ? fail_errno(why, "the kernel does not hand over its fields") : fd;
}

int event_fields_attach(const struct site_group *group, struct failure *why)
{
	const struct program_request request = {
		{ ENTRY_HIT, "on_event_record", (u64)group, .answer = ANSWER_ONE,
		  .gives_address = true },
		.type = BPF_PROG_TYPE_TRACEPOINT,
	};
	int event = open_event(group->detail, why), program;

	if (event < 0)
		return -1;
	keep_attachment(event);
	program = program_load(&request, why);
	if (program >= 0 && ioctl(event, PERF_EVENT_IOC_SET_BPF, program))
		return fail_errno(why, "cannot attach to its event");
	return MIN(program, 0);
}
