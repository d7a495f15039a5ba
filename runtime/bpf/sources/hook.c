// SPDX-License-Identifier: GPL-2.0
/*
 * A newer kernel may preempt the program of a raw tracepoint, and then skips it for all other
 * threads on that CPU. That of a perf event runs with preemption off, but gets only a record.
 */
#include "runtime/bpf/sources/hook.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>

#include "lib/file.h"

/* The events whose records have all that hooks need. */
static const struct event {
	const char *system, *name;
	struct record_field field;
} events[] = {
	{ "raw_syscalls", "sys_enter", { 8, 8 } },    /* id */
	{ "raw_syscalls", "sys_exit", { 16, 8 } },    /* ret */
	{ "sched", "sched_process_exec", { 16, 4 } }, /* old_pid */
	{ "sched", "sched_process_exit", { 0, 0 } },
};

static int load(const struct hook *hook, const struct event *event)
{
	const struct program_request request = {
		{ ENTRY_HIT, hook->function, (u64)hook->key, .n_words = hook->n_words,
		  .record = event ? &event->field : NULL,
		  .answer = event ? ANSWER_ONE : ANSWER_ZERO, .handlers = hook->handlers },
		.type = event ? BPF_PROG_TYPE_TRACEPOINT : BPF_PROG_TYPE_RAW_TRACEPOINT,
	};
	struct failure why;
	int program = program_load(&request, &why);

	return program < 0 ? source_fail_with(NULL, &why) : program;
}

int hook_load(const struct hook *hook)
{
	return load(hook, NULL);
}

/* It need not be enabled. Returns -1 without tracefs, or without the right. */
static int open_event(const struct event *event)
{
	autofree char *path =
		xasprintf("/sys/kernel/tracing/events/%s/%s/id", event->system, event->name);
	struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr), .disabled = 1 };
	STRBUF(id);

	if (file_read(path, &id, KIB))
		return -1;
	attr.config = strtoull(id.data, NULL, 10);
	return probe_event_open(&attr);
}

static int attach_to_event(const struct hook *hook, const struct event *event, int fd)
{
	int program = load(hook, event);

	keep_attachment(fd);
	if (program >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, program))
		return source_fail(NULL, "cannot attach to the event %s: %m", hook->tracepoint);
	return MIN(program, 0);
}

static int attach_raw(const struct hook *hook)
{
	int program = hook_load(hook), link;

	if (program < 0)
		return -1;
	link = bpf_raw_tracepoint_open(hook->tracepoint, program);
	if (link < 0 && errno == ENOENT && starts_with(hook->tracepoint, "sys_"))
		return source_fail(
			NULL, "cannot probe system calls: this kernel has no tracepoints for them");
	if (link < 0)
		return source_fail(NULL, "cannot attach to the tracepoint %s: %m",
				   hook->tracepoint);
	keep_attachment(link);
	return 0;
}

static const struct event *find_event(const char *tracepoint)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (streq(events[i].name, tracepoint))
			return &events[i];
	return NULL;
}

int hook_attach(const struct hook *hook)
{
	const struct event *event = find_event(hook->tracepoint);
	int fd = event && kernel_has("tracepoint_ext.faultable") ? open_event(event) : -1;

	return fd < 0 ? attach_raw(hook) : attach_to_event(hook, event, fd);
}
