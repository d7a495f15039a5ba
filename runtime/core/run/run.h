/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a run and of its CPUs, for core's own files and for a host that runs hits itself. */
#ifndef SONDE_CORE_RUN_RUN_H
#define SONDE_CORE_RUN_RUN_H

#include "runtime/abi/record.h"
#include "runtime/core/core.h"
#include "runtime/core/host.h"
#include "runtime/core/run/overload.h"
#include "runtime/core/globals/pool.h"
#include "runtime/core/output/ring.h"
#include "runtime/core/text/text.h"

#define N_TOLD 1024

struct sonde_cpu {
	struct sonde_ctx ctx;
	struct sonde_run *run;
	void *host; /* what that keeps for it */
	bool busy;  /* in a handler, or not ready for one */
	bool own;   /* not a CPU, but the thread of begin, end and error handlers */
	bool skips_return;
	bool preemptible;
	bool sends_records; /* of the host's own */
	bool is_spare;	    /* it seldom has a hit */
	u32 id;
	const struct sonde_handler *handler;
	void *shard; /* NULL until the CPU is ready */
	struct sonde_element
		*newest; /* that this handler has added, perhaps without its value yet */
	struct load load;

	char *message;		   /* of ctx.error */
	u32 global;		   /* that ctx.error is about */
	enum sonde_error shortage; /* why it last got no memory */
	u64 random;
	struct sonde_stack *stack;
	u32 row_stacks; /* while a row is being sent, 1 + how many of its stacks have been */
	u64 losses[SONDE_N_LOSSES];
	u32 call_stack; /* the place of the one that it used last */
	s64 ended_call[SONDE_N_CALL_FACTS];
	u64 call_ns; /* when the latest call began or ended here; 0 once that has stamped records */
	u64 *told;   /* N_TOLD hashes of what is no news; NULL unless the script follows calls */
	u64 told_dropped; /* of its lost records */
	u64 stuck_at;	  /* 1 + the ring's tail, when a hit last gave up waiting for the reader */

	struct lock lock;
	struct ring ring;
	struct text_state text;
	struct pool_cache cache;

	struct sonde_error_calls calls;	   /* that ctx.error has come through */
	const struct event_record *record; /* of a tracepoint's hit, if its handler reads fields */
};

/* The state of reserve.c. */
struct reserve {
	bool refused; /* the machine could not spare the last top-up */
	u64 steady;   /* the bytes to keep ready for hits that add a few elements each */
	u64 burst;    /* the same for those that can add many */
	u64 most;     /* all that the script could use */
	u64 chunk_size, largest_block;
};

enum run_state {
	RUN_STARTING,
	RUN_LIVE,
	RUN_STOPPING,
};

/* The control message that a run expects. */
enum run_phase {
	PHASE_SITES,
	PHASE_SETTINGS,
	PHASE_CLOSED, /* none but STOP: another is being obeyed, or RUN has come */
};

struct sonde_run {
	/* Every hit reads these, so they keep clear of all that is written while it runs. */
	u32 state; /* enum run_state */
	const struct sonde_handler *handlers;
	s64 max_actions;
	s64 few_actions_left; /* a hit that leaves fewer has done much */
	unsigned long stack_reserve;

	const struct sonde_script *script;
	u32 n_cpus;
	u32 n_ready;		/* the CPUs that have what it takes to run handlers */
	bool has_live_sites;	/* not only the run's own thread has handlers to run */
	bool grows_in_hits;	/* see host_allocates_in_hits() */
	struct sonde_cpu *cpus; /* n_cpus of them, then the run's own */
	void *globals;
	void *total;	    /* of the shards */
	struct lock *locks; /* one for each global */
	u64 patience_ns;
	u32 message_size;
	struct sonde_site *sites; /* of the first batch */
	u32 n_sites, strings_size, strings_room;
	char *strings;
	struct sonde_site_batch *first_batch, *last_batch;
	struct sonde_run_message settings;
	u32 n_other_targets, other_targets[SONDE_MAX_TARGETS - 1];
	struct allocation *allocations;
	struct input *input;		     /* NULL without input sites */
	struct call_stacks *call_stacks;     /* NULL unless the script follows calls */
	struct python_places *python_places; /* NULL unless it walks user stacks */
	struct reserve reserve;

	u32 phase CACHE_ALIGNED; /* enum run_phase */
	bool started, disarmed;
	bool exited, abandoned;
	u32 exit_status;
	bool gave_up;	/* the memory of its arrays */
	u64 stopped_ns; /* when it ceased to be live; 0 until then */
	u64 errors;
	u64 fatal; /* the error that ended the run, above its place; or 0 */
	u64 losses[SONDE_N_LOSSES];

	/* The reader's. */
	struct ring_cursor *cursors CACHE_ALIGNED;
	struct ring *half_read;

	struct lock litter_lock;
	u32 n_littered; /* the arrays whose deleted elements are not all freed */

	struct pool pool;
};

static inline struct sonde_cpu *cpu_of(struct sonde_ctx *c)
{
	return (struct sonde_cpu *)c;
}

static inline struct sonde_cpu *own_cpu(const struct sonde_run *run)
{
	return &run->cpus[run->n_cpus];
}

static inline s64 run_limit(const struct sonde_run *run, enum sonde_limit limit)
{
	return run->script->limits[limit];
}

static inline bool run_flag(const struct sonde_run *run, enum sonde_script_flag flag)
{
	return run->script->flags & flag;
}

/* No handler starts after this, but those of the run's own thread. Safe in any context. */
static inline void run_stop(struct sonde_run *run)
{
	store_release(&run->state, RUN_STOPPING);
}

/* Returns memory that lasts as long as the run and starts a cache line, or NULL. For any thread. */
void *sonde_run_alloc(struct sonde_run *run, u64 size, bool zeroed);

/* Linux's numbers for these errors, which are the same on every CPU. */
enum {
	SONDE_NO_MEMORY = -12,
	SONDE_INVALID = -22,
};

int sonde_run_take_sites(struct sonde_run *run, const struct sonde_sites_message *message);

/* Allocates all that handlers need, once the sites and settings are known. */
bool sonde_run_prepare(struct sonde_run *run);

/* Carries out SONDE_MESSAGE_RUN. */
void sonde_run_execute(struct sonde_run *run);

/* For a host that has called cpu->handler itself. Returns whether that ended without an error. */
bool sonde_handler_end(struct sonde_cpu *cpu);

/* Runs the handler of a begin, end or error site. */
void sonde_hit_own(struct sonde_run *run, const struct sonde_site *site);

#endif
