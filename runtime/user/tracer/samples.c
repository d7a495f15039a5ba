// SPDX-License-Identifier: GPL-2.0
/* The records in a sampler's ring. */
#include <time.h>

#include "runtime/user/tracer/cpu.h"
#include "runtime/user/tracer/samplers.h"

#define STACK_COPY_SIZE 32768

/* Ends every record but a sample. */
struct record_id {
	u32 pid, tid;
	u64 time;
	u32 cpu, unused;
};

/* The period, the kernel's frames, the registers, the stack and the data's source follow. */
struct sample_record {
	struct perf_event_header header;
	u64 pc;
	u32 pid, tid;
	u64 time, address;
	u32 cpu, unused;
	u64 rest[];
};

struct mapping_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, offset;
	char path[];
};

struct lost_record {
	struct perf_event_header header;
	u64 event, count;
};

static bool walks_stacks(void)
{
	return space.uses & SONDE_USES_WALKS;
}

void samples_request(const struct sonde_event *event, struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
			    PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_CALLCHAIN;
	/* Asked for its period, a software event would make a sample of each occurrence. */
	if (event->frequency)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (walks_stacks())
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
	if (event->traits & SONDE_ENCODING_OPERATIONS)
		attr->sample_type |= PERF_SAMPLE_DATA_SRC;
	attr->sample_regs_user = registers_sample_mask;
	attr->sample_stack_user = STACK_COPY_SIZE;
	attr->exclude_callchain_user = true;
	attr->exclude_callchain_kernel = event->not_kernel || !walks_stacks();
	attr->sample_id_all = attr->comm = attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
	attr->mmap = attr->mmap_data = event->data && space.uses & SONDE_USES_DATA;
}

u32 samples_time_offset(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return offsetof(struct sample_record, time);
	return record->size - sizeof(struct record_id) + offsetof(struct record_id, time);
}

/* The list starts with a word that says whose frames follow. */
static const u64 *take_kernel_frames(const u64 *next, struct moment *moment)
{
	u64 count = *next++;

	moment->kernel_frames = next + 1;
	moment->n_kernel_frames = count ? count - 1 : 0;
	moment->kernel_symbols = &kernel_names;
	return next + count;
}

static void take_stack(const u64 *next, struct moment *moment)
{
	u64 room = *next++;

	moment->stack = (const u8 *)next;
	moment->stack_size = room ? next[room / sizeof(u64)] : 0;
}

/* It is the record's last word, if the event has asked for it. */
static u64 data_source(const struct perf_event_header *record)
{
	return ((const u64 *)record)[record->size / sizeof(u64) - 1];
}

static void take_sample(const struct sonde_event *event, const struct sample_record *record)
{
	struct task *task = task_find((pid_t)record->tid);
	const u64 *next = record->rest;
	struct sonde_sample sample = { .period = event->period,
				       .address = event->data ? record->address : 0 };
	struct sonde_hit hit = { .entry = &sample };
	struct moment moment = { .time = record->time, .cpu = record->cpu };
	u64 registers[N_REGISTERS] = {};

	if (!task || !task->begun)
		return;
	if (event->frequency)
		sample.period = *next++;
	moment.in_kernel =
		(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	next = take_kernel_frames(next, &moment);
	if (*next++ != PERF_SAMPLE_REGS_ABI_NONE) {
		next = registers_from_sample(next, registers);
		hit.regs = registers;
	}
	/* The registers may be those of the interrupt. */
	if (event->precision && !moment.in_kernel)
		registers[REGISTER_PC] = record->pc;
	/* The kernel runtime does not sample handlers either. */
	if (space_has(registers[REGISTER_PC]))
		return;
	if (walks_stacks()) {
		take_stack(next, &moment);
		sample.stack_size = MAX(moment.stack_size, 1);
	}
	if (sample.address && space.uses & SONDE_USES_DATA)
		moment.mapping = regions_name(task, sample.address, registers[REGISTER_SP]);
	for (; event; event = event->follower) {
		sample.event = event;
		hit.site = event->site;
		if (sonde_event_takes(event, moment.in_kernel, data_source(&record->header)) &&
		    site_covers(event->site, task))
			fire_for(task, hit, &moment);
	}
}

static void take_mapping(const struct mapping_record *record)
{
	struct task *task = task_find((pid_t)record->tid);

	if (task && task->begun)
		regions_add(task, record->start, record->size, record->path);
}

/* The thread that was renamed comes first in the record. */
static void take_name(const struct record_id *renamed)
{
	struct task *task = task_find((pid_t)renamed->tid);

	if (task)
		task->identified = 0;
}

void samples_take(const struct sonde_event *event, const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(event, (const void *)record);
		break;
	case PERF_RECORD_MMAP:
		take_mapping((const void *)record);
		break;
	case PERF_RECORD_COMM:
		take_name((const void *)(record + 1));
		break;
	case PERF_RECORD_LOST:
		sonde_run_lose(tracer.run, SONDE_LOST_SAMPLES,
			       ((const struct lost_record *)record)->count);
		break;
	case PERF_RECORD_THROTTLE:
		sonde_run_lose(tracer.run, SONDE_LOST_THROTTLED, 1);
		break;
	default:
		break;
	}
}
