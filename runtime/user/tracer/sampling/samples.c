// SPDX-License-Identifier: GPL-2.0
/* The records in the rings. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "runtime/user/tracer/cpu.h"
#include "runtime/user/tracer/sampling/python.h"
#include "runtime/user/tracer/sampling/wall.h"

/* Reading /proc for each sample would cost more than all else. */
#define IDENTITY_LIFE_NS (SONDE_SECOND / 10)

/* Ends every record but a sample. */
struct record_id {
	u32 pid, tid;
	u64 time, source;
	u32 cpu, unused;
};

/* The period, the kernel's frames, the registers, the stack and the data's source follow. */
struct sample_record {
	struct perf_event_header header;
	u64 pc;
	u32 pid, tid;
	u64 time, address, source;
	u32 cpu, unused;
	u64 rest[];
};

struct mapping_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, offset;
	u32 major, minor;
	u64 inode, generation;
	u32 protection, flags;
	char path[];
};

struct name_record {
	struct perf_event_header header;
	u32 pid, tid;
	char name[];
};

static bool walks_stacks(void)
{
	return space.uses & SONDE_USES_WALKS;
}

static void request_changes(struct perf_event_attr *attr)
{
	attr->task = attr->comm = attr->comm_exec = attr->mmap = attr->mmap2 = true;
	attr->mmap_data = !!(space.uses & SONDE_USES_DATA);
}

void samples_request(const struct sonde_event *event, struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU;
	attr->sample_id_all = true;
	if (!event) {
		request_changes(attr);
		return;
	}
	attr->sample_type |=
		PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_CALLCHAIN;
	/* Asked for its period, a software event would make a sample of each occurrence. */
	if (event->frequency)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (walks_stacks())
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
	if (event->traits & SONDE_ENCODING_OPERATIONS)
		attr->sample_type |= PERF_SAMPLE_DATA_SRC;
	attr->context_switch = event == wall_event();
	attr->sample_regs_user = registers_sample_mask;
	attr->sample_stack_user = STACK_COPY_SIZE;
	attr->exclude_callchain_user = true;
	attr->exclude_callchain_kernel = event->not_kernel || !walks_stacks();
}

u32 samples_time_offset(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return offsetof(struct sample_record, time);
	return record->size - sizeof(struct record_id) + offsetof(struct record_id, time);
}

struct record_origin samples_origin(const struct perf_event_header *record)
{
	const struct record_id *id =
		(const void *)((const char *)record + record->size - sizeof(*id));
	const struct sample_record *sample = (const void *)record;

	if (record->type == PERF_RECORD_SAMPLE)
		return (struct record_origin){ (pid_t)sample->pid, (pid_t)sample->tid, sample->time,
					       sample->cpu };
	return (struct record_origin){ (pid_t)id->pid, (pid_t)id->tid, id->time, id->cpu };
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

/* Each event covers a thread wholly, so where it has several, any one of them will do. */
static bool is_duplicate(struct sampled_thread *thread, const struct perf_ring *ring, u64 source)
{
	if (!thread->sources)
		thread->sources = xzalloc(rings_count() * sizeof(*thread->sources));
	if (!thread->sources[ring->number])
		thread->sources[ring->number] = source;
	return thread->sources[ring->number] != source;
}

/* The records say what its name was at the time. */
static void refresh_identity(struct sampled_thread *thread)
{
	struct identity present = thread->identity;
	u64 now = host_now_ns();

	if (now - thread->identified < IDENTITY_LIFE_NS && !tracer.shared->counters.n)
		return;
	identify(thread->tid, &present);
	memcpy(present.name, thread->identity.name, sizeof(present.name));
	thread->identity = present;
	thread->identified = now;
}

void samples_fire(struct sampled_thread *thread, struct sonde_hit hit, const struct moment *moment)
{
	struct sampled_process *process = thread->process;
	const struct anchors anchors = { .layout = sampled_process_layout(process) };

	if (!site_covers(hit.site, process->pid, process->program))
		return;
	fire_as(&(struct subject){ process->pid, thread->tid, &thread->identity, &anchors, moment },
		hit);
}

static void take_sample(const struct perf_ring *ring, const struct sample_record *record)
{
	struct sampled_thread *thread = sampled_thread((pid_t)record->pid, (pid_t)record->tid);
	const struct sonde_event *event = ring->event;
	const u64 *next = record->rest;
	struct sonde_sample sample = { .period = event->period,
				       .address = event->data ? record->address : 0 };
	struct sonde_hit hit = { .entry = &sample };
	struct moment moment = { .time = record->time,
				 .cpu = record->cpu,
				 .process = thread->process->name };
	u64 registers[N_REGISTERS] = {};

	samplers_count_sample(event);
	if (is_duplicate(thread, ring, record->source) || thread->process->is_held ||
	    !sonde_run_is_live(tracer.run))
		return;
	if (event->frequency)
		sample.period = *next++;
	moment.in_kernel =
		(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	next = take_kernel_frames(next, &moment);
	moment.is_32_bit = *next == PERF_SAMPLE_REGS_ABI_32;
	if (*next++ != PERF_SAMPLE_REGS_ABI_NONE) {
		next = registers_from_sample(next, registers);
		hit.regs = registers;
	}
	/* The registers may be those of the interrupt. */
	if (event->precision && !moment.in_kernel)
		registers[REGISTER_PC] = record->pc;
	/* The kernel runtime does not sample handlers either. */
	if (tracer.tasks && space_has(registers[REGISTER_PC]))
		return;
	if (walks_stacks()) {
		take_stack(next, &moment);
		moment.snapshot = catchers_claim(thread, &moment);
		sample.stack_size = MAX(moment.stack_size, 1);
	}
	if (sample.address && space.uses & SONDE_USES_DATA)
		moment.mapping =
			regions_name(thread, moment.time, sample.address, registers[REGISTER_SP]);
	refresh_identity(thread);
	if (event == wall_event()) {
		wall_take_sample(thread, hit, &moment);
		return;
	}
	for (; event; event = event->follower) {
		sample.event = event;
		hit.site = event->site;
		if (sonde_event_takes(event, moment.in_kernel, data_source(&record->header)))
			samples_fire(thread, hit, &moment);
	}
}

static void take_mapping(const struct mapping_record *record)
{
	struct sampled_thread *thread = sampled_thread((pid_t)record->pid, (pid_t)record->tid);
	const struct mapping mapping = {
		.start = record->start,
		.end = record->start + record->size,
		.offset = record->offset,
		.id = { makedev(record->major, record->minor), record->inode },
		.executable = record->protection & PROT_EXEC && record->flags & MAP_PRIVATE,
		.path = streq(record->path, "//anon") ? "" : record->path,
		.time = samples_origin(&record->header).time,
	};

	if (!thread->process->is_held)
		sampled_process_map(thread->process, thread->tid, &mapping);
}

static void take_name(const struct name_record *record)
{
	struct sampled_thread *thread = sampled_thread((pid_t)record->pid, (pid_t)record->tid);

	snprintf(thread->identity.name, sizeof(thread->identity.name), "%s", record->name);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		sampled_thread_executed(thread);
	if (record->tid == record->pid)
		memcpy(thread->process->name, thread->identity.name, NAME_SIZE);
}

static void take_life(const struct life_record *record)
{
	const pid_t pid = (pid_t)record->pid, tid = (pid_t)record->tid;

	if (record->header.type == PERF_RECORD_EXIT)
		sampled_thread_ended(pid, tid, record->time);
	else
		sampled_thread_born(
			sampled_thread((pid_t)record->parent_pid, (pid_t)record->parent_tid), pid,
			tid, record->time);
}

void samples_take(const struct perf_ring *ring, const struct perf_event_header *record)
{
	if (wall_event())
		wall_take(ring, record);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(ring, (const void *)record);
		break;
	case PERF_RECORD_MMAP2:
		take_mapping((const void *)record);
		break;
	case PERF_RECORD_COMM:
		take_name((const void *)record);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		take_life((const void *)record);
		break;
	case PERF_RECORD_LOST:
		if (!ring->event)
			sampled_threads_forget();
		break;
	case PERF_RECORD_THROTTLE:
		sonde_run_lose(tracer.run, SONDE_LOST_THROTTLED, 1);
		break;
	default:
		break;
	}
}
