// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that can run is stopped once in a period, and gets a sample for each period of CPU time
 * that it has used. So one that mostly waits for a CPU has no more than its share.
 */
#include <sys/ptrace.h>

#include "runtime/user/tracer/cpu.h"
#include "runtime/user/tracer/samplers.h"

#define SHORTEST_PERIOD_NS 1000000

u64 ticks_period_ns(void)
{
	const struct events *samplers = &tracer.shared->samplers;
	u64 period = U64_MAX;

	for (u32 i = 0; i < samplers->n; i++)
		if (samplers->v[i].name)
			period = MIN(period, samplers->v[i].period);
	return tasks_polling_period(MAX(period, SHORTEST_PERIOD_NS));
}

void ticks_interrupt(void)
{
	static u64 due;
	u64 now = host_now_ns(), unused;

	if (now < due)
		return;
	due = now + ticks_period_ns() / 2;
	each_task(task) {
		if (!task->begun || task->sampling || task->stepping)
			continue;
		if (!task->sampled_ns)
			schedule_read(task->tid, &task->sampled_ns, &unused);
		task->sampling =
			task_is_running(task->tid) && !task_ptrace(task, PTRACE_INTERRUPT, NULL, 0);
	}
}

void ticks_take(struct task *task)
{
	const struct events *samplers = &tracer.shared->samplers;
	const struct moment moment = { .time = host_now_ns(),
				       .cpu = stat_field(task->tid, STAT_CPU) };
	u64 before = task->sampled_ns, values[N_REGISTERS], unused;
	struct registers registers;

	task->sampling = false;
	if (!registers_get(task, &registers) ||
	    !schedule_read(task->tid, &task->sampled_ns, &unused))
		return;
	registers_export(&registers, values);
	for (const struct sonde_event *event = samplers->v; event < samplers->v + samplers->n;
	     event++) {
		struct sonde_sample sample = { .event = event, .period = event->period };
		const struct sonde_hit hit = { event->site, values, &sample, 0 };

		if (!event->name || !site_covers(event->site, task))
			continue;
		for (u64 n = before / event->period; n < task->sampled_ns / event->period; n++)
			fire_for(task, hit, &moment);
	}
}
