// SPDX-License-Identifier: GPL-2.0
/* Starts a thread's counters. Each of the CPU's lives on in a mapping, without a descriptor. */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "runtime/user/tracer/tracer.h"

/* The thread's own stack for hits is not in use, and holds the request. */
static long map_counter(struct task *task, const struct sonde_event *event, u64 page)
{
	const struct perf_event_attr attr = { SONDE_EVENT_ATTR(event), .pinned = true };
	u64 request = task->thread - AREA_STACK_SIZE;
	long fd, result;

	memory_write(task->memory, request, &attr, sizeof(attr));
	fd = task_syscall_with(task, SYS_perf_event_open,
			       (u64[6]){ request, 0, -1, -1, PERF_FLAG_FD_CLOEXEC });
	if (fd < 0)
		return fd;
	result = task_syscall_with(task, SYS_mmap,
				   (u64[6]){ page, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, fd });
	task_syscall(task, SYS_close, fd, 0, 0, 0);
	return MIN(result, 0);
}

void counters_start(struct task *task)
{
	const struct events *counters = &tracer.shared->counters;
	struct counts counts = {};

	for (u32 i = 0; i < counters->n; i++) {
		const struct sonde_event *event = &counters->v[i];
		long error;

		if (!event->name || !site_covers(event->site, task))
			continue;
		counts.wanted |= 1U << i;
		if (!event->of_cpu)
			continue;
		error = map_counter(task, event, counter_page(task->thread, i));
		if (!error)
			counts.mapped |= 1U << i;
		else if (!task->interruption)
			tell(NEWS_WARNING, NULL, "cannot count %s in thread %d: %s", event->name,
			     task->tid, strerror((int)-error));
	}
	if (counters->n)
		memory_write(task->memory, THREAD_FIELD(task, counts), &counts, sizeof(counts));
}
