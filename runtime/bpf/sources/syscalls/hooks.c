// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/syscalls/hooks.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/file.h"

#define MAX_SPARE_SLOTS 16384
#define MIN_SPARE_SLOTS 512
#define ROOM_FOR_SPARE_SLOTS (4 * MIB)
#define NUMBER_IN_RECORD 8
#define RESULT_IN_RECORD 16

/* Of the whole machine, even in a container. */
static u64 count_threads(void)
{
	STRBUF(text);
	const char *slash = file_read("/proc/loadavg", &text, KIB) ? NULL : strchr(text.data, '/');

	return slash ? strtoull(slash + 1, NULL, 10) : 0;
}

struct task_table task_table_plan(u64 data_size)
{
	struct task_table table = { .slot_size = sizeof(struct task_slot) + data_size,
				    .n_slots = 1 };
	u64 spare =
		MIN(MAX(ROOM_FOR_SPARE_SLOTS / table.slot_size, MIN_SPARE_SLOTS), MAX_SPARE_SLOTS);
	u64 wanted = 2 * count_threads();

	while (table.n_slots < MAX(spare, wanted))
		table.n_slots *= 2;
	return table;
}

int task_table_create(struct task_table *table)
{
	table->slots = hook_alloc(table->n_slots * table->slot_size);
	return table->slots ? 0 : -1;
}

void *hook_alloc(u64 size)
{
	void *memory = heap_alloc(size);

	if (!memory)
		source_fail(NULL, "not enough memory to arm the probes");
	return memory;
}

/* Whether the script calls anything that tells a hit with registers from one without. */
static bool uses_registers(void)
{
	static const char *const primitives[] = {
		"sonde_p_argument", "sonde_p_has_registers", "sonde_p_named_register",
		"sonde_p_register", "sonde_p_user_mode",
	};

	vec_each(function, &bpf_linkage.script.functions)
		for (size_t i = 0; !function.code.size && i < ARRAY_SIZE(primitives); i++)
			if (streq(function.name, primitives[i]))
				return true;
	return THE_SCRIPT->uses & SONDE_USES_CALLS;
}

void hooks_prepare(void)
{
	bpf_define("uses_registers", uses_registers());
}

static int load(const struct hook *hook, u32 record_offset)
{
	const struct program_request request = {
		{ ENTRY_HIT, hook->function, (u64)hook->key, .n_words = hook->n_words,
		  .record_offset = record_offset, .handlers = hook->handlers },
		.type = record_offset ? BPF_PROG_TYPE_TRACEPOINT : BPF_PROG_TYPE_RAW_TRACEPOINT,
	};
	struct failure why;
	int program = program_load(&request, &why);

	return program < 0 ? source_fail_with(NULL, &why) : program;
}

int hook_load(const struct hook *hook)
{
	return load(hook, 0);
}

/*
 * Where the tracepoints of system calls may fault, a raw program there can be preempted, and then
 * misses the calls of all other threads on its CPU. That of a perf event runs with preemption off.
 * Returns such an event, which need not be enabled, or -1 if there is no need or no way.
 */
static int open_event(const char *tracepoint)
{
	autofree char *path =
		xasprintf("/sys/kernel/tracing/events/raw_syscalls/%s/id", tracepoint);
	struct perf_event_attr event = { PERF_TYPE_TRACEPOINT, sizeof(event), .disabled = 1 };
	STRBUF(id);

	if (!kernel_has("tracepoint_ext.faultable") || file_read(path, &id, KIB))
		return -1;
	event.config = strtoull(id.data, NULL, 10);
	return probe_event_open(&event);
}

static int attach_to_event(const struct hook *hook, int event)
{
	int program = load(hook, streq(hook->tracepoint, "sys_enter") ? NUMBER_IN_RECORD :
									RESULT_IN_RECORD);

	keep_attachment(event);
	if (program >= 0 && ioctl(event, PERF_EVENT_IOC_SET_BPF, program))
		return source_fail(NULL, "cannot attach to the event %s: %m", hook->tracepoint);
	return program < 0 ? -1 : 0;
}

int hook_attach(const struct hook *hook)
{
	int event = open_event(hook->tracepoint), program, link;

	if (event >= 0)
		return attach_to_event(hook, event);
	program = hook_load(hook);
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
