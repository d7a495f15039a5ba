/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What core needs from the runtime around it, besides the primitives that primitives.def leaves to
 * each runtime, and memcpy(), memmove() and memset().
 */
#ifndef SONDE_CORE_HOST_H
#define SONDE_CORE_HOST_H

#include "runtime/abi/types.h"

struct sonde_run;
struct sonde_site;

/* These are never called from probe context. */

/* Returns memory that is aligned to a cache line, or NULL. */
void *host_alloc(u64 size, bool zeroed);
void host_free(void *memory, u64 size);
/* Whether a hit may call host_alloc() after all. No memory is then kept in reserve. */
bool host_allocates_in_hits(void);
/* If not: the bytes that could be allocated now, and still leave others enough. */
u64 host_spare_memory(void);

bool host_cpu_is_online(u32 cpu);

/*
 * Arms every site but those of begin, end and error. Returns false, with nothing left armed, after
 * reporting why it could not.
 */
bool host_arm(struct sonde_run *run);
/* The begin handlers have run, and hits are now let through. */
void host_start(struct sonde_run *run);
/* Returns once no hit is in progress and none can follow, having counted what the host missed. */
void host_disarm(struct sonde_run *run);

/*
 * Sleeps until a message comes, or for a few milliseconds; a live run may sleep until it is
 * stopped. Returns false if this thread has been told to die.
 */
bool host_wait(void);
/* Tells the reader that there are records, without waiting for the host's timer. */
void host_wake_reader(void);

/* Runs a site's handler in this thread, with c->entry set to data. */
void host_hit(const struct sonde_site *site, void *data);

/* The lowest address of this thread's stack, or 0 if unknown. */
unsigned long host_stack_end(void);

/* These are safe in any context. */

/* A monotonic clock that all CPUs agree on. */
u64 host_now_ns(void);
/* The body of a spin loop. */
void host_relax(void);
/* Copies from kernel or user memory, or returns false. Never faults a page in. */
bool host_read(void *to, u64 from, u32 size, bool user);
/* Says in a few words what is wrong with an address that could not be read. */
const char *host_fault_cause(u64 address, bool user);

enum host_strings {
	HOST_ARGUMENTS,
	HOST_ENVIRONMENT,
};

struct host_range {
	u64 start, end;
};

/* Where the current process got these when it started. Empty if there is no process. */
struct host_range host_process_strings(struct sonde_ctx *c, enum host_strings which);

/* A BPF program has only some of the handlers, and leaves out the code that those never reach. */
#ifdef __wasm__
bool host_adds_up_shards(void);
#else
#define host_adds_up_shards() true
#endif

#endif
