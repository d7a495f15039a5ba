/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sampling only watches. The kernel leaves each sample in a ring, with the thread's registers and
 * the top of its stack, and in another ring it tells of new threads, programs and mappings. These
 * records are replayed in order of time, so a handler that runs a moment later still sees its
 * process as that was. No thread is stopped or traced for it.
 */
#ifndef SONDE_USER_TRACER_SAMPLING_SAMPLERS_H
#define SONDE_USER_TRACER_SAMPLING_SAMPLERS_H

#include <linux/perf_event.h>

#include "runtime/user/inside/sample.h"
#include "runtime/user/tracer/tracer.h"

#define STACK_COPY_SIZE 32768

/* What the events of all threads write to while they run on one CPU. */
struct perf_ring {
	const struct sonde_event *event; /* NULL for the records that are no samples */
	u32 number;
	int cpu, fd;
	VEC(int) thread_fds;
	struct perf_event_mmap_page *control;
	u64 size;
	u64 head, tail; /* of the round of reading that is under way */
};

/* Returns false to refuse the record. */
typedef bool record_taker(const struct perf_ring *ring, const struct perf_event_header *record);

/* Which thread was running as a record was written. */
struct record_origin {
	pid_t pid, tid;
	u64 time;
	u32 cpu;
};

/* Of a birth or a death. */
struct life_record {
	struct perf_event_header header;
	u32 pid, parent_pid, tid, parent_tid;
	u64 time;
};

/* What an event reads as. */
struct event_totals {
	u64 count;
	u64 enabled_ns, running_ns; /* for how long the threads ran, and the event with them */
	u64 lost;		    /* records that found their ring full */
};

/* The code of an image in one process. */
struct mapped_code {
	u64 start, end;
	struct placement *placement;
};

struct named_region {
	u64 start, end;
	const char *name;
};

struct named_regions {
	VEC_FIELDS(struct named_region);
};

/* A process as it was at the time of the record at hand. */
struct sampled_process {
	struct arena arena;
	unsigned int users;
	pid_t pid;
	char name[NAME_SIZE]; /* of its first thread */
	bool is_held;	      /* it has yet to become the command of -c */
	struct file_id program;
	u64 program_end;	      /* or 0 */
	VEC(struct mapped_code) code; /* in order of address */
	struct layout *layout;	      /* of that code; NULL until it is needed */
	struct named_regions regions;
	struct named_regions next_regions; /* from /proc, for when the records reach regions_read */
	u64 regions_read;
	u64 heap_start; /* or 0 until that is needed */
};

struct sampled_thread {
	struct sampled_thread *next; /* in its bucket */
	pid_t tid;
	struct sampled_process *process;
	struct identity identity;
	u64 identified;	     /* when that was read */
	u64 born;	     /* 0 if that was before the run */
	bool is_known;	     /* or else it was gone too soon, and has the identity of its process */
	bool may_be_forking; /* since before it had its events */
	u64 *sources; /* for each ring, the id of the event whose samples count; NULL before any */
};

/* samplers.c. The first covers the targets, their descendants, and all that these will start. */
int samplers_start(struct failure *why);
/* Runs the handlers of the samples so far. */
void samplers_serve(void);
/* Has that stop the run once it has come to the present moment. */
void samplers_finish(void);
void samplers_stop(void);
/* How long the tracer may leave samplers_serve() waiting, or 0 for as long as it likes. */
u64 samplers_patience_ns(void);
/* For the estimate of what was too brief to be sampled. */
void samplers_count_sample(const struct sonde_event *event);
void samplers_count_unsampled(u64 life_ns);

/* rings.c */
int rings_create(struct failure *why);
u32 rings_count(void);
/* Has a thread, and all that it will start, write to the rings. One that has ended is no error. */
int rings_cover(pid_t tid, struct failure *why);
/* Hands over the records from before a time, the oldest first. Returns false if one is refused. */
bool rings_read(u64 until, record_taker *take);
const struct perf_ring *rings_nth(u32 number);
/* For another thread: finds the last sample from a position on, which it moves to the ring's end.
 */
bool ring_peek(const struct perf_ring *ring, u64 *position, pid_t *tid, u64 *time);
struct event_totals rings_add_up(const struct sonde_event *event);
void rings_destroy(void);

/* samples.c: asks for the records of a ring that the script needs, and acts on one. */
void samples_request(const struct sonde_event *event, struct perf_event_attr *attr);
void samples_take(const struct perf_ring *ring, const struct perf_event_header *record);
/* Where in a record its time is. */
u32 samples_time_offset(const struct perf_event_header *record);
struct record_origin samples_origin(const struct perf_event_header *record);
void samples_fire(struct sampled_thread *thread, struct sonde_hit hit, const struct moment *moment);

/* sampled_threads.c. The first is for a target. */
int sampled_family_cover(pid_t pid, struct failure *why);
/* One that no record has told of is looked up in /proc. */
struct sampled_thread *sampled_thread(pid_t pid, pid_t tid);
void sampled_thread_born(struct sampled_thread *parent, pid_t pid, pid_t tid, u64 time);
void sampled_thread_executed(struct sampled_thread *thread);
void sampled_thread_ended(pid_t pid, pid_t tid, u64 time);
/* After records were lost. */
void sampled_threads_forget(void);

/* sampled_process.c */
struct sampled_process *sampled_process_create(pid_t pid);
struct sampled_process *sampled_process_fork(const struct sampled_process *parent, pid_t pid);
/* Takes its program and its mappings from /proc. */
void sampled_process_read(struct sampled_process *process, pid_t tid);
void sampled_process_map(struct sampled_process *process, pid_t tid, const struct mapping *mapping);
const struct layout *sampled_process_layout(struct sampled_process *process);
void sampled_process_put(struct sampled_process *process);

/* regions.c: the names of a process's mappings, which outlast the mappings. */
void regions_add(struct sampled_process *process, pid_t tid, const struct mapping *mapping);
const char *regions_name(const struct sampled_thread *thread, u64 time, u64 address, u64 sp);

/* kernel_names.c. Loading takes too long to be left to the first sample. */
void kernel_names_load(void);
extern const struct sonde_locator kernel_names;

#endif
