/* SPDX-License-Identifier: GPL-2.0 */
#include "runtime/core/output/record.h"

#define ROOM_FOR_ERRORS (16 * 1024)

static u64 spare_room(const struct sonde_run *run, enum urgency urgency)
{
	/* Two records, and the padding that one of them may need. */
	u64 final = 3 * (sizeof(struct batch) + sizeof(struct sonde_problem_record) + 8 +
			 run->message_size + sizeof(struct sonde_error_calls));

	if (urgency == URGENCY_FINAL)
		return 0;
	return urgency == URGENCY_ERROR ? final : final + ROOM_FOR_ERRORS;
}

u64 sonde_ring_size(const struct sonde_run *run, u64 wanted)
{
	u64 least = 2 * (sizeof(struct batch) + SONDE_MAX_RECORD) + spare_room(run, URGENCY_OUTPUT);

	return 1ULL << bit_length(MAX(wanted, least) - 1);
}

u64 sonde_ring_size_for_errors(const struct sonde_run *run)
{
	return 1ULL << bit_length(spare_room(run, URGENCY_OUTPUT));
}

/*
 * The output of begin handlers comes first and that of end handlers last, whatever the
 * clock says.
 */
static u64 own_stamp(struct sonde_run *run)
{
	if (run->disarmed)
		return U64_MAX;
	return run->started ? host_now_ns() : 0;
}

void sonde_records_publish(struct sonde_cpu *cpu)
{
	ring_start_stamping(&cpu->ring);
	if (cpu->own) {
		sonde_ring_publish(&cpu->ring, own_stamp(cpu->run));
		host_wake_reader();
	} else {
		sonde_ring_publish(&cpu->ring, host_now_ns());
	}
}

static bool wait_for_reader(struct sonde_cpu *cpu)
{
	if (!cpu->own || load_relaxed(&cpu->run->abandoned))
		return false;
	sonde_records_publish(cpu);
	if (!host_wait())
		sonde_run_abandon(cpu->run);
	return true;
}

void *sonde_record_add(struct sonde_cpu *cpu, enum sonde_record_type type, u32 size,
		       enum urgency urgency)
{
	u64 spare = spare_room(cpu->run, urgency);
	u64 *words;

	size = ROUND_UP(size, 8);
	while (!(words = sonde_ring_add(&cpu->ring, type, size, spare))) {
		if (!wait_for_reader(cpu)) {
			sonde_lose(&cpu->ctx, SONDE_LOST_RECORDS);
			return NULL;
		}
	}
	if (size > sizeof(struct sonde_header))
		words[size / 8 - 1] = 0;
	return words;
}

bool sonde_cpu_send(struct sonde_cpu *cpu, enum sonde_record_type type, const void *record,
		    u32 size)
{
	struct sonde_header *header = sonde_record_add(cpu, type, size, URGENCY_OUTPUT);

	if (!header)
		return false;
	memcpy(header + 1, (const struct sonde_header *)record + 1, size - sizeof(*header));
	sonde_records_publish(cpu);
	return true;
}

bool sonde_cpu_has_unread(const struct sonde_cpu *cpu)
{
	return load_acquire(&cpu->ring.tail) != load_acquire(&cpu->ring.head);
}

void sonde_record_problem(struct sonde_cpu *cpu, const struct problem *problem,
			  enum urgency urgency)
{
	enum sonde_record_type type = problem->error ? SONDE_RECORD_ERROR : SONDE_RECORD_WARNING;
	u32 len = string_length(problem->message), size;
	struct sonde_problem_record *record;

	len = MIN(len, cpu->run->message_size - 1);
	size = ROUND_UP(sizeof(*record) + len + 1, 8);
	record = sonde_record_add(cpu, problem->is_note ? SONDE_RECORD_NOTE : type,
				  size + (problem->calls ? sizeof(*problem->calls) : 0), urgency);
	if (!record)
		return;
	if (problem->calls) {
		u64 *end = (u64 *)((char *)record + size);

		record->header.flags = SONDE_PROBLEM_HAS_CALLS;
		end[-1] = 0;
		memcpy(end, problem->calls, sizeof(*problem->calls));
	}
	record->error = problem->error;
	record->place = problem->place;
	record->site = sonde_run_site_number(cpu->run, problem->site);
	record->global = problem->global;
	memcpy(record->message, problem->message, len);
}
