// SPDX-License-Identifier: GPL-2.0
/*
 * How long a thread had slept when it was stopped. Only the scheduler knows when it last ran, and
 * by a clock of its CPU's own, which falls behind the others while that serves interrupts.
 */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/tracer/tracer.h"
#include "runtime/user/common/run.h"

#define NS_PER_MS 1000000
#define VISIT_PATIENCE_NS (50 * NS_PER_MS)
#define READING_LIFE_NS (100 * NS_PER_MS)

/* A CPU's clock, or 0, beside the monotonic one. */
struct reading {
	u64 ms, taken;
};

static u64 field_of(const char *text, const char *name)
{
	const char *line = strstr(text, name), *colon = line ? strchr(line, ':') : NULL;

	return colon ? strtoull(colon + 1, NULL, 10) : 0;
}

/* The numbers are 0 if the kernel does not tell. */
static struct last_sleep read_last_sleep(pid_t tid)
{
	autofree char *path = xasprintf("/proc/%d/sched", tid);
	STRBUF(text);

	file_read(path, &text, MIB);
	return (struct last_sleep){ .last_ran_ms = field_of(strbuf_str(&text), "\nse.exec_start"),
				    .count = field_of(strbuf_str(&text),
						      "\nnr_voluntary_switches") };
}

void sleep_note(struct task *task)
{
	const u32 cpu = (u32)stat_field(task->tid, STAT_CPU);

	task->last_sleep = read_last_sleep(task->tid);
	task->last_sleep.cpu = cpu;
	task->last_sleep.is_noted = true;
	if (stat_field(task->tid, STAT_CPU) != cpu)
		task->last_sleep.last_ran_ms = 0;
}

u64 sleep_count(const struct task *task)
{
	return read_last_sleep(task->tid).count;
}

static void *read_own_clock(void *reading)
{
	const u64 ms = read_last_sleep(gettid()).last_ran_ms;

	*(struct reading *)reading = (struct reading){ ms, host_now_ns() };
	return NULL;
}

/* A task of a higher priority may have that CPU for good. */
static void visit(u32 cpu, struct reading *reading)
{
	const struct timespec deadline = timespec_of(host_now_ns() + VISIT_PATIENCE_NS);
	pthread_attr_t attributes;
	pthread_t visitor;
	cpu_set_t cpus = {};
	int error;

	CPU_SET(cpu, &cpus);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(cpus), &cpus);
	error = pthread_create(&visitor, &attributes, read_own_clock, reading);
	pthread_attr_destroy(&attributes);
	if (!error && !pthread_clockjoin_np(visitor, NULL, CLOCK_MONOTONIC, &deadline))
		return;
	if (!error) {
		sched_getaffinity(0, sizeof(cpus), &cpus);
		pthread_setaffinity_np(visitor, sizeof(cpus), &cpus);
		pthread_join(visitor, NULL);
	}
	*reading = (struct reading){ 0, host_now_ns() };
}

u64 sleep_start(const struct task *task)
{
	static struct reading readings[CPU_SETSIZE];
	const struct last_sleep *last_sleep = &task->last_sleep;
	struct reading *reading = &readings[last_sleep->cpu % CPU_SETSIZE];

	/* The stop itself counts as one. */
	if (!last_sleep->last_ran_ms || last_sleep->cpu >= CPU_SETSIZE ||
	    sleep_count(task) != last_sleep->count + 1)
		return host_now_ns();
	if (host_now_ns() - reading->taken > READING_LIFE_NS)
		visit(last_sleep->cpu, reading);
	if (!reading->ms)
		return host_now_ns();
	return MIN(reading->taken + (last_sleep->last_ran_ms + 1 - reading->ms) * NS_PER_MS,
		   host_now_ns());
}
