/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Core is the language's runtime, the same in the kernel and in user space. This header is what a
 * host (runtime/kernel, bpf or user) calls; host.h is what it must provide in return.
 *
 * The rules of probe context, which hold for everything that a handler can reach:
 *
 * - A handler may run anywhere, in an NMI too. It never allocates from the host, sleeps, wakes a
 *   thread or takes a lock that is not ours, and it reads foreign memory only through host_read().
 * - It owns one struct sonde_cpu from start to end, and cannot be preempted or interrupted by
 *   another that wants it. A hit inside a handler is skipped and counted.
 * - Locks are taken in one order: those of the CPUs, ascending, then those of globals, ascending,
 *   then a total's, that of deleted elements, and the pool's. Every wait is bounded.
 * - A host whose hits run in ordinary threads may let them allocate.
 * - Handlers of begin, end and error sites are the exception. They run in the thread of
 *   SONDE_MESSAGE_RUN while no other site is live, may be preempted, get memory from the host, and
 *   wait for the console.
 */
#ifndef SONDE_CORE_CORE_H
#define SONDE_CORE_CORE_H

#include "runtime/abi/control.h"
#include "runtime/abi/script.h"

struct sonde_run;
struct sonde_cpu;

/* CPUs are numbered from 0 to n_cpus - 1. Returns NULL without memory. */
struct sonde_run *sonde_run_create(const struct sonde_script *script, u32 n_cpus);
/* No other call may be in progress. */
void sonde_run_destroy(struct sonde_run *run);

/*
 * Checks and obeys one control message, from any thread. Returns 0 or a negative errno.
 *
 * SONDE_MESSAGE_RUN is the whole run: it allocates, calls host_arm(), runs the begin handlers, lets
 * hits through until something stops the run, calls host_disarm(), and runs the end or error
 * handlers. Once accepted, it reports its failures as records, and ends with SONDE_RECORD_ENDED.
 */
int sonde_run_control(struct sonde_run *run, const void *message, u32 size);

/* Moves whole records into buffer, oldest first, and returns their size. One reader at a time. */
u32 sonde_run_read(struct sonde_run *run, void *buffer, u32 size);
/*
 * Whether there is anything to read. For the host's timer: handlers wake nobody. A read may still
 * find nothing, for the moment in which another CPU stamps what could be an earlier record.
 */
bool sonde_run_readable(struct sonde_run *run);

/* The reader is gone: stops the run, and keeps it from waiting for room. */
void sonde_run_abandon(struct sonde_run *run);

/* For host_arm() and what it arms. */
const struct sonde_site *sonde_run_sites(const struct sonde_run *run, u32 *count);

/* The sites of one message. The first batch has those that the run began with. */
struct sonde_site_batch {
	struct sonde_site_batch *next;
	u32 first, count; /* as the console numbers them */
	struct sonde_site sites[];
};

/* Obeys SONDE_MESSAGE_MORE_SITES, in one thread at a time. Returns 0 or a negative errno. */
int sonde_run_add_sites(struct sonde_run *run, const struct sonde_sites_message *message, u32 size);
/* Starts from NULL, and returns that after the last so far. */
const struct sonde_site_batch *sonde_run_next_batch(const struct sonde_run *run,
						    const struct sonde_site_batch *batch);
u32 sonde_run_site_number(const struct sonde_run *run, const struct sonde_site *site);
/* Whether the console may have sites for a file that a process of the target has just mapped. */
bool sonde_run_may_want_file(const struct sonde_run *run, const char *path);

/* Counts from 0, which is sonde_run_target(). Returns 0 after the last. */
u32 sonde_run_nth_target(const struct sonde_run *run, u32 n);
bool sonde_run_has_target(const struct sonde_run *run, u32 pid);

/* The site whose handler a CPU is in, or NULL. */
const struct sonde_site *sonde_cpu_site(const struct sonde_cpu *cpu);
/* Ends a hit as if it had never begun, unless it has had some effect. Returns whether it did. */
bool sonde_hit_withdraw(struct sonde_ctx *c);
const char *sonde_run_text(const struct sonde_run *run, sonde_text text);
/* Hits run handlers only while a run is live, which is once its begin handlers have run. */
bool sonde_run_is_starting(const struct sonde_run *run);
bool sonde_run_is_live(const struct sonde_run *run);
u32 sonde_run_target(const struct sonde_run *run);
u32 sonde_run_namespaces(const struct sonde_run *run);
/* The bytes of @entry values that must travel from a call to its return. */
u32 sonde_run_entry_size(const struct sonde_run *run, const struct sonde_site *site);
struct sonde_cpu *sonde_run_cpu(struct sonde_run *run, u32 cpu);
/*
 * A run is ready for the CPUs that were online at its start. Any other must be added, one at a
 * time, before it has a hit; or its hits are skipped. That returns false without memory.
 */
bool sonde_run_lacks_cpu(const struct sonde_run *run, u32 cpu);
bool sonde_run_add_cpu(struct sonde_run *run, u32 cpu);
/*
 * For a CPU whose handlers run in ordinary threads. Locks are then waited for much longer, and the
 * time that its handlers take, which holds up nobody else, never counts as overload.
 */
void sonde_cpu_allow_preemption(struct sonde_cpu *cpu);
/* The thread that had a CPU has died, perhaps in a hit. Mends what it held, and lets go of that. */
void sonde_cpu_recover(struct sonde_cpu *cpu);

/*
 * Reports from the thread of SONDE_MESSAGE_RUN; a warning if error is SONDE_OK. site may be
 * NULL.
 */
void sonde_run_report(struct sonde_run *run, enum sonde_error error, const struct sonde_site *site,
		      const char *message);
/* The same for what only -v shows. */
void sonde_run_note(struct sonde_run *run, const struct sonde_site *site, const char *message);
bool sonde_run_is_verbose(const struct sonde_run *run);
/* For before the run: the host will use sonde_cpu_send(), even if no handler prints. */
void sonde_cpu_expect_records(struct sonde_cpu *cpu);
/* Sends a record of the host's own through a CPU that is in no hit. Returns false without room. */
bool sonde_cpu_send(struct sonde_cpu *cpu, enum sonde_record_type type, const void *record,
		    u32 size);
/* Whether the reader has yet to take some of what a CPU has sent. */
bool sonde_cpu_has_unread(const struct sonde_cpu *cpu);
/* Counts a loss. Safe in any context. */
void sonde_run_lose(struct sonde_run *run, enum sonde_loss loss, u64 count);

/*
 * The maintenance of a live run's pool, for a host that cannot allocate in hits. It is due within
 * milliseconds, even while any one CPU is stuck. The two that do it take one short step each, and
 * return false if there was none to take.
 */
bool sonde_run_has_pool(const struct sonde_run *run);
/* Safe in any context. */
bool sonde_run_needs_maintenance(const struct sonde_run *run);
/* For host_arm(), in a host that has all its memory from the start: the pool gets no other. */
bool sonde_run_fix_pool(struct sonde_run *run, void *memory, u64 size);
/* For any thread that may sleep. */
bool sonde_run_top_up(struct sonde_run *run);
/* Takes the CPU as a hit does. */
bool sonde_cpu_tidy(struct sonde_cpu *cpu);

/* For a machine that has run out of memory. Frees what the run can do without, and counts it. */
u64 sonde_run_shrink(struct sonde_run *run);
/*
 * If arrays take at least so many bytes, stops the run and returns true. This is for the time from
 * host_start() to host_disarm(). No handler follows, and once those in progress have ended, the
 * pool can be freed.
 */
bool sonde_run_give_up(struct sonde_run *run, u64 least);
u64 sonde_run_free_pool(struct sonde_run *run);

/* The entry of a hit of a procfs or input site. Its data always ends in a NUL. */
struct sonde_site_text {
	char *data;
	u32 length, size;
	bool cut;
};

struct sonde_hit {
	const struct sonde_site *site;
	void *regs;
	void *entry;
	unsigned long stack_end; /* the lowest address of the current stack, or 0 if unknown */
};

/*
 * Run the site's handler, or its entry handler. The caller has made sure that nothing else can use
 * cpu meanwhile, except by interrupting this very call.
 *
 * sonde_hit_entry() tells whether the call's return should be probed: not if its values are
 * missing, or the handler has turned it down.
 */
#define sonde_hit(cpu, hit) sonde_hit_site(cpu, SONDE_HIT_FIELDS(hit))
#define sonde_hit_entry(cpu, hit) sonde_hit_site_entry(cpu, SONDE_HIT_FIELDS(hit))
/* Makes only their checks for re-entry and of the stack, and counts a failure. */
bool sonde_hit_could_run(struct sonde_cpu *cpu, unsigned long stack_end);

/*
 * The handler of a timer, procfs or input site may add up shards, under every CPU's lock. To keep
 * that short, call this as you would sonde_hit(), and let the CPU breathe, until it returns true.
 */
bool sonde_hit_is_ready(struct sonde_cpu *cpu, const struct sonde_site *site);

/* A hit travels in registers, and need never be stored. */
#define SONDE_HIT_FIELDS(hit) (hit)->site, (hit)->regs, (hit)->entry, (hit)->stack_end
void sonde_hit_site(struct sonde_cpu *cpu, const struct sonde_site *site, void *regs, void *entry,
		    unsigned long stack_end);
bool sonde_hit_site_entry(struct sonde_cpu *cpu, const struct sonde_site *site, void *regs,
			  void *entry, unsigned long stack_end);

/* Nanoseconds (or ticks) until a timer site's next hit, with its random part. */
u64 sonde_timer_interval(struct sonde_cpu *cpu, const struct sonde_site *site);

/* For primitives. The format is a script's printf format, for values[]. */
void sonde_fail(struct sonde_ctx *c, enum sonde_error error, const char *format,
		const union sonde_value *values);
void sonde_fail_read(struct sonde_ctx *c, u64 address, bool user);
void sonde_lose(struct sonde_ctx *c, enum sonde_loss loss);
u64 sonde_random(struct sonde_ctx *c);

#endif
