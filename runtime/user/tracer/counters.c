// SPDX-License-Identifier: GPL-2.0
/* Starts a thread's counters. Each of the CPU's lives on in a mapping, without a descriptor. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "runtime/user/common/events.h"
#include "runtime/user/tracer/tracer.h"

/*
 * Returns a descriptor of the task's. What the task may not open itself, the tracer opens with the
 * rights of whoever runs the script.
 */
static long open_counter(struct task *task, const struct perf_event_attr *attr)
{
	const u64 scratch = PROCESS_FIELD(scratch);
	autoclose int own = -1;
	long fd;

	memory_write(task->memory, scratch, attr, sizeof(*attr));
	fd = task_syscall_with(task, SYS_perf_event_open,
			       (u64[6]){ scratch, 0, -1, -1, PERF_FLAG_FD_CLOEXEC });
	if (fd != -EACCES && fd != -EPERM)
		return fd;
	own = events_open(attr, task->tid, -1);
	return own < 0 ? own : descriptor_give(task, own);
}

static long map_counter(struct task *task, const struct sonde_event *event, u32 pmu, u64 page)
{
	const struct perf_event_attr attr = { SONDE_EVENT_ATTR(event, pmu), .pinned = true };
	long fd = open_counter(task, &attr), result;

	if (fd < 0)
		return fd;
	result = task_syscall_with(task, SYS_mmap,
				   (u64[6]){ page, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, fd });
	task_syscall(task, SYS_close, fd, 0, 0, 0);
	return MIN(result, 0);
}

static long map_on_all_pmus(struct task *task, const struct sonde_event *event, u32 index)
{
	long error = 0;

	for (u32 pmu = 0; pmu < event->n_pmus && !error; pmu++)
		error = map_counter(task, event, pmu, counter_page(task->thread, index, pmu));
	return error;
}

int counters_start(struct task *task, struct failure *why)
{
	const struct events *counters = &tracer.shared->counters;
	struct counts counts = {};
	long error = 0;

	for (u32 i = 0; i < counters->n && !error; i++) {
		const struct sonde_event *event = &counters->v[i];

		if (!event->name || !site_covers(event->site, task->pid, task->memory->program))
			continue;
		error = event->of_cpu ? map_on_all_pmus(task, event, i) : 0;
		if (error)
			failure_set(why, "cannot count %s in thread %d: %s", event->name, task->tid,
				    strerror((int)-error));
		else
			counts.wanted |= 1U << i;
	}
	if (counters->n)
		memory_write(task->memory, THREAD_FIELD(task, counts), &counts, sizeof(counts));
	if (!error || error == -ESRCH || task->interruption)
		return 0;
	return remedy(why, "the kernel runtime can");
}
