/* SPDX-License-Identifier: GPL-2.0 */
/* Sending records from a handler, or from the thread of the run. */
#ifndef SONDE_CORE_OUTPUT_RECORD_H
#define SONDE_CORE_OUTPUT_RECORD_H

#include "runtime/core/run/run.h"

/* Each kind leaves room in the ring for those after it. */
enum urgency {
	URGENCY_OUTPUT,
	URGENCY_ERROR,
	URGENCY_FINAL, /* the error that ends the run, and the record that says it has ended */
};

/* The size of ring to allocate: a power of two, which takes any record when it is empty. */
u64 sonde_ring_size(const struct sonde_run *run, u64 wanted);
/* The same for a CPU that sends nothing but the errors that end the run. */
u64 sonde_ring_size_for_errors(const struct sonde_run *run);

/*
 * Returns a record with its header filled in, and its last 8 bytes zeroed if it has a body. Returns
 * NULL, and counts the loss, if the ring is full. The run's own thread waits for room instead.
 */
void *sonde_record_add(struct sonde_cpu *cpu, enum sonde_record_type type, u32 size,
		       enum urgency urgency);

/* Lets the reader have the records added so far. */
void sonde_records_publish(struct sonde_cpu *cpu);

struct problem {
	enum sonde_error error; /* SONDE_OK for a warning */
	u32 place, global;
	const struct sonde_site *site;
	const char *message;
	const struct sonde_error_calls *calls; /* or NULL */
	bool is_note;
};

void sonde_record_problem(struct sonde_cpu *cpu, const struct problem *problem,
			  enum urgency urgency);

#endif
